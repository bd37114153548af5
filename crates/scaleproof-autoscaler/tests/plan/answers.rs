use insta::assert_snapshot;

use crate::{cluster, dump, plan_cluster};

fn with(flags: &str) -> String {
    plan_cluster(dump("cluster.yaml"), flags).unwrap()
}

#[test]
fn as_a_table() {
    assert_snapshot!(with(""));
}

#[test]
fn as_json_and_yaml() {
    let (json, yaml) =
        (with("--output json --explain general-3"), with("--output yaml --explain general-3"));
    let read: serde_json::Value = serde_saphyr::from_str(&yaml).unwrap();
    assert_eq!(read, serde_json::from_str::<serde_json::Value>(&json).unwrap());
    assert_snapshot!(yaml);
}

#[test]
fn pod_by_pod() {
    assert_snapshot!(with("--explain general-1 --explain general-3 --explain general-6"));
}

#[test]
fn what_if() {
    assert_snapshot!(with(
        "--skip-nodes-with-system-pods=false --nodes=7:12:general --max-nodes-total=12"
    ));
}

#[test]
fn asking_about_nodes_changes_no_decision() {
    let all: String = (1..10).map(|number| format!(" --explain general-{number}")).collect();
    let decisions = |flags: &str| {
        let mut outlook: serde_json::Value =
            serde_json::from_str(&with(&format!("-o json {flags}"))).unwrap();
        outlook["explained"].take();
        outlook
    };
    assert_eq!(decisions(&all), decisions(""));
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let named = cluster(|_| {}).replace("on-premises", r"on\u001b[2J\t\npremises");
    let table = plan_cluster(named, "").unwrap();
    assert!(table.contains("on [2J  premises") && !table.contains('\u{1b}'), "{table}");
}
