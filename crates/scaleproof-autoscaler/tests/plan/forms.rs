//! However the dumps were saved, the answer is the same.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{MANAGED, cluster, dump, json, plan, plan_cluster, plan_groups};

fn expected() -> Result<String, String> {
    Ok(plan_cluster(dump("cluster.json"), "").unwrap())
}

fn as_saved(text: &str) -> [(&'static str, Vec<u8>); 5] {
    let windows = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{windows}");
    [
        ("as it is", text.into()),
        ("with blank lines first", format!("\n\n{}", text.trim_end()).into()),
        ("CRLF", windows.into()),
        (
            "UTF-16, as PowerShell writes",
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("BOM and CRLF", marked.into()),
    ]
}

#[test]
fn in_any_encoding_as_json_or_yaml() {
    for format in ["json", "yaml"] {
        for (form, bytes) in as_saved(&dump(&format!("cluster.{format}"))) {
            assert_eq!(plan_cluster(bytes, ""), expected(), "the cluster as {format}, {form}");
        }
        for (form, bytes) in as_saved(&dump(&format!("groups.{format}"))) {
            assert_eq!(plan_groups(bytes), expected(), "the groups as {format}, {form}");
        }
    }
}

#[test]
fn in_any_arrangement_of_objects() {
    let items = json("cluster.json")["items"].as_array().unwrap().clone();
    let each = |write: fn(&Value) -> String| items.iter().rev().map(write).collect::<String>();
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for mut item in items.clone() {
        let mut field =
            |name| item.as_object_mut().unwrap().remove(name).unwrap().as_str().unwrap().to_owned();
        by_kind.entry((field("apiVersion"), field("kind"))).or_default().push(item);
    }
    let lists = |write: fn(&str, &str, Value) -> String| {
        by_kind.iter().map(|((version, kind), items)| write(version, kind, json!(items))).collect()
    };
    let strangers = cluster(|items| {
        items.iter_mut().for_each(|item| item["spec"]["fieldOfTheFuture"] = json!({"a": [1]}));
        items.push(json!({"apiVersion": "longhorn.io/v1beta2", "kind": "Node", "metadata": {"name": "general-1"}, "spec": []}));
        items.push(json!({"apiVersion": "example.com/v1", "kind": "AllowList", "metadata": {"name": "a"}, "spec": {}}));
    });
    for (form, text) in [
        (
            "YAML documents",
            each(|item| format!("---\n# a comment\n{}", serde_saphyr::to_string(item).unwrap()))
                + "---\n",
        ),
        ("JSON documents", each(|item| format!("{item:#}\n---\n"))),
        ("JSON lines", each(|item| format!("{item}\n"))),
        ("an array", json!(items).to_string()),
        (
            "the API's own lists",
            lists(|v, kind, items| {
                format!(r#"{{"kind":"{kind}List","apiVersion":"{v}","items":{items}}}"#)
            }),
        ),
        (
            "those with their keys sorted",
            lists(|v, kind, items| {
                json!({"kind": format!("{kind}List"), "apiVersion": v, "items": items}).to_string()
            }),
        ),
        (
            "with a label that looks like a huge number",
            dump("cluster.yaml").replace("component: apiserver", "component: 1234e567"),
        ),
        ("twice over", dump("cluster.json").repeat(2)),
        ("with unknown kinds and fields", strangers),
    ] {
        assert_eq!(plan_cluster(text, ""), expected(), "{form}");
    }
}

#[test]
fn in_any_arrangement_of_groups() {
    let groups = json("groups.json")["AutoScalingGroups"].clone();
    let pages = json!([
        {"AutoScalingGroups": [groups[0]], "NextToken": "more"},
        {"AutoScalingGroups": [groups[1], groups[2]]},
    ]);
    for (form, text) in
        [("--query", groups.to_string()), ("yaml-stream", serde_saphyr::to_string(&pages).unwrap())]
    {
        assert_eq!(plan_groups(text), expected(), "{form}");
    }
}

#[test]
fn all_on_standard_input() {
    let all = ["groups.json", "machines.json", "cluster.json"].map(dump).concat();
    assert_eq!(plan(&format!("--cluster - --groups - {MANAGED}"), all), expected());
}
