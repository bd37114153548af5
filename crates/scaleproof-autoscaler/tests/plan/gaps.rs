//! What a dump lacks is said, not guessed.

use insta::assert_snapshot;

use crate::{MANAGED, cluster, json, plan, plan_cluster, plan_groups};

#[test]
fn nodes_and_pods_alone() {
    let bare =
        cluster(|items| items.retain(|item| item["kind"] == "Node" || item["kind"] == "Pod"));
    assert_snapshot!(plan("--cluster - --groups groups.json", bare).unwrap());
}

#[test]
fn each_missing_kind_is_named() {
    for (kind, sign) in [
        ("PodDisruptionBudget", "The dump has no disruption budget"),
        ("PersistentVolumeClaim", "depends on a PersistentVolumeClaim, and the dump has none"),
        ("PersistentVolume", "depends on a PersistentVolume, and the dump has none"),
        ("CSINode", "kubectl get csinode -A"),
        ("DaemonSet", "kubectl get daemonset -A"),
    ] {
        let table =
            plan_cluster(cluster(|items| items.retain(|item| item["kind"] != kind)), "").unwrap();
        assert!(table.contains(sign), "{kind}\n{table}");
    }
}

#[test]
fn so_is_a_part_that_was_left_out() {
    let one_namespace =
        cluster(|items| items.retain(|item| item["metadata"]["namespace"] != "kube-system"));
    assert!(plan_cluster(one_namespace, "").unwrap().contains("All pods are in one namespace"));
    let table = plan_cluster(
        cluster(|items| items.retain(|item| item["metadata"]["name"] != "general-1")),
        "",
    )
    .unwrap();
    assert!(
        table.contains("Pods run on nodes that the dump lacks: general-1")
            && table.contains("Instances have no node")
    );
    assert!(
        plan_cluster(cluster(|_| {}), "--expander=priority")
            .unwrap()
            .contains("ConfigMap is not in the dump")
    );
    assert!(
        plan_cluster(cluster(|_| {}), "--nodes=0:1:typo")
            .unwrap()
            .contains("that the dump lacks: typo")
    );
    let table =
        plan(&format!("--cluster cluster.json --groups groups.json {MANAGED}"), "").unwrap();
    assert!(table.contains("the dump does not say what large launches"), "{table}");
}

#[test]
fn missing_instances_are_awaited_until_activities_say_otherwise() {
    let mut groups = json("groups.json");
    let all = groups["AutoScalingGroups"].as_array_mut().unwrap();
    all.iter_mut().find(|group| group["AutoScalingGroupName"] == "large").unwrap()["DesiredCapacity"] =
        2.into();
    let table = plan_groups(groups.to_string()).unwrap();
    assert!(
        table.contains("a node is on its way from large")
            && table.contains("describe-scaling-activities"),
        "{table}"
    );

    let now = serde_json::from_str::<serde_json::Value>(
        &plan_cluster(cluster(|_| {}), "-o json").unwrap(),
    )
    .unwrap()["at"]
        .take();
    let failure = serde_json::json!({"Activities": [{"AutoScalingGroupName": "large", "StatusCode": "Failed", "StartTime": now}]});
    let table = plan_groups(format!("{groups}{failure}")).unwrap();
    assert!(
        table.contains("lower from 2 to 0") && !table.contains("describe-scaling-activities"),
        "{table}"
    );
}

#[test]
fn so_is_what_only_its_traces_show() {
    let without = |unwanted: fn(&serde_json::Value) -> bool, flags| {
        plan_cluster(cluster(|items| items.retain(|item| !unwanted(item))), flags).unwrap()
    };
    let table =
        without(|item| item["kind"] == "Pod" && item["metadata"]["labels"]["app"] == "queue", "");
    assert!(table.contains(
        "more pods than the dump has, so nodes may look emptier than they are: default/queue"
    ));
    let table = without(
        |item| item["kind"] == "ReplicaSet" && item["metadata"]["namespace"] == "default",
        "",
    );
    assert!(
        table.contains("depends on a ReplicaSet") && !table.contains("does not exist"),
        "{table}"
    );
    let table = without(
        |item| item["kind"] == "PodDisruptionBudget",
        "--nodes=9:12:general --explain general-6",
    );
    assert!(table.contains("no disruption budget"), "{table}");

    let mut groups = json("groups.json");
    groups["AutoScalingGroups"]
        .as_array_mut()
        .unwrap()
        .retain(|group| group["AutoScalingGroupName"] != "batch");
    assert!(
        plan_groups(groups.to_string()).unwrap().contains("no group of the dump lists: batch-1")
    );
    let table = plan(
        "--cluster cluster.json --groups groups.json --node-group-auto-discovery=asg:tag=typo",
        "",
    );
    assert!(table.unwrap().contains("No group of the dump is managed"));
}

#[test]
fn an_empty_list_that_names_its_kind_closes_a_gap() {
    let none = r#"{"kind":"PodDisruptionBudgetList","apiVersion":"policy/v1","items":[]}"#;
    let without = cluster(|items| items.retain(|item| item["kind"] != "PodDisruptionBudget"));
    assert!(plan_cluster(without + none, "").unwrap().ends_with(" 0 gaps\n"));
}
