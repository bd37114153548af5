//! `plan` on a dump of 5,000 nodes and 150,000 pods, beside only parsing that file.
//!
//! The objects are copies of a node and a pod from a real API server, laid out as kubectl does.

#![allow(clippy::unwrap_used, missing_docs, reason = "a benchmark's helpers fail the benchmark")]

use std::fs;
use std::process::Command;
use std::time::Instant;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::ser::PrettyFormatter;
use serde_json::{Serializer, Value, json};

const NODES: usize = 5000;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let [cluster, groups] = ["cluster.json", "groups.json"].map(|name| folder.path().join(name));
    for (path, dump) in [&cluster, &groups].into_iter().zip(dumps()) {
        let mut text = Vec::new();
        dump.serialize(&mut Serializer::with_formatter(
            &mut text,
            PrettyFormatter::with_indent(b"    "),
        ))
        .unwrap();
        fs::write(path, text).unwrap();
    }
    println!(
        "The dump has {} MiB. The best of three runs:",
        fs::metadata(&cluster).unwrap().len() >> 20
    );
    time("plan", || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_scaleproof-autoscaler"));
        let output = command
            .arg("plan")
            .arg("--cluster")
            .arg(&cluster)
            .arg("--groups")
            .arg(&groups)
            .output();
        assert!(String::from_utf8(output.unwrap().stdout).unwrap().contains("NODE TO REMOVE"));
    });
    fn parse<T: DeserializeOwned>(path: &std::path::Path) -> T {
        serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
    }
    time("parsing it into a tree", || parse::<Value>(&cluster));
    time("only checking its syntax", || parse::<IgnoredAny>(&cluster));
}

fn time<T>(what: &str, work: impl Fn() -> T) {
    let once = |_| {
        let (began, _result) = (Instant::now(), work());
        began.elapsed()
    };
    println!("{:>8.2?}  {what}", (0..3).map(once).min().unwrap());
}

/// The nodes are at 30% use.
fn dumps() -> [Value; 2] {
    let mut cluster: Value =
        serde_json::from_str(include_str!("../../../fixtures/dumps/cluster.json")).unwrap();
    let items = cluster["items"].as_array_mut().unwrap();
    let find = |kind: &str, name: &str| {
        let is_it = |item: &&Value| {
            item["kind"] == kind && item["metadata"]["name"].as_str().unwrap().starts_with(name)
        };
        items.iter().find(is_it).unwrap().clone()
    };
    let (mut node, mut pod, mut instances) =
        (find("Node", "general"), find("Pod", "web"), Vec::new());
    pod["spec"]["containers"][0]["resources"]["requests"] =
        json!({"cpu": "40m", "memory": "128Mi"});
    items.retain(|item| item["kind"] != "Node" && item["kind"] != "Pod");
    for name in (0..NODES).map(|number| format!("node-{number}")) {
        node["metadata"]["name"] = name.as_str().into();
        node["spec"]["providerID"] = format!("aws:///us-east-1a/i-{name}").into();
        instances.push(json!({"InstanceId": format!("i-{name}"), "LifecycleState": "InService"}));
        items.push(node.clone());
        pod["spec"]["nodeName"] = name.as_str().into();
        items.extend((0..30).map(|number| {
            pod["metadata"]["name"] = format!("web-{name}-{number}").into();
            pod.clone()
        }));
    }
    let group = json!({"AutoScalingGroupName": "general", "MinSize": 0, "MaxSize": NODES, "DesiredCapacity": NODES,
        "AvailabilityZones": ["us-east-1a"], "Instances": instances, "Tags": []});
    [cluster, json!({"AutoScalingGroups": [group]})]
}
