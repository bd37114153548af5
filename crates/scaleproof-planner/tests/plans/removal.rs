//! Drain rules, simulation and taints.

use std::sync::Arc;

use scaleproof_fit::{Taint, TaintEffect, Unevaluated};
use scaleproof_planner::*;
use serde_json::{from_value, json};

use crate::stage::*;

#[test]
fn protected_pods_keep_their_node() {
    let safe = |value| json!({"cluster-autoscaler.kubernetes.io/safe-to-evict": value});
    let owner = |kind| json!([{"apiVersion": "v1", "kind": kind, "name": "x", "uid": "u", "controller": true}]);
    let disk = json!([{"name": "v", "awsElasticBlockStore": {"volumeID": "c"}}]);
    for (part, field, value, blocker) in [
        ("metadata", "annotations", safe("true"), None),
        ("metadata", "annotations", safe("false"), Some(Blocker::NotSafeToEvict)),
        ("metadata", "ownerReferences", json!([]), Some(Blocker::NoController)),
        ("metadata", "ownerReferences", owner("DaemonSet"), None),
        ("metadata", "ownerReferences", owner("Job"), Some(Blocker::MissingController)),
        ("metadata", "ownerReferences", owner("Rollout"), Some(Blocker::CustomController)),
        ("spec", "volumes", json!([{"name": "v", "emptyDir": {}}]), Some(Blocker::LocalStorage)),
        ("spec", "volumes", disk, Some(Blocker::Unevaluated(Unevaluated::InlineDisk))),
    ] {
        let mut stage = Stage::new();
        stage.group("a", 0, 2, 9);
        stage.pod("busy", "3", "a-0");
        stage.pod_with("p", "1", "a-1", |pod| pod[part][field] = value);
        let expected = blocker.map(|by| Stay::Blocked { pod: "default/p".into(), by });
        assert_eq!(stage.ripe_plan().staying.get("a-1"), expected.as_ref());
    }
}

#[test]
fn two_nodes_count_on_neither_the_same_room_nor_the_same_budget() {
    let mut stage = Stage::new();
    stage.group("a", 0, 3, 9);
    (0..3).for_each(|n| stage.pod(&format!("p{n}"), "2", &format!("a-{n}")));
    assert_eq!(stage.plan(0).unneeded.ordinary, 1);

    stage.snapshot.pods = Default::default();
    (0..3).for_each(|n| stage.pod(&format!("p{n}"), "1", &format!("a-{n}")));
    assert_eq!(stage.plan(0).unneeded.ordinary, 2);
    let budget = json!({
        "metadata": {"namespace": "default", "name": "b"},
        "spec": {"selector": {}},
        "status": {"disruptionsAllowed": 1},
    });
    let budget = Budget::new(&from_value(budget).unwrap(), &mut stage.interner);
    stage.snapshot.workloads.budgets.push(Arc::new(budget));
    assert_eq!(stage.plan(0).unneeded.ordinary, 1);
}

#[test]
fn a_thousand_atomic_nodes_go_under_a_cap_of_five_hundred() {
    let mut stage = Stage::new();
    stage.atomic_group("a", 1000, 1000);
    stage.plan(0);
    assert!(stage.plan(RIPE - 1).removals.is_empty());
    assert_eq!(removed(&stage.plan(RIPE)).len(), 1000);
}

#[test]
fn a_hard_taint_is_lifted_only_if_its_removal_was_abandoned() {
    let mut stage = Stage::new();
    stage.group("a", 0, 4, 9).instances[1].state = InstanceState::Terminating;
    stage.deleting("i-a-2", false);
    stage.node(3).instance = None;
    let taint =
        Taint { key: HARD_TAINT.into(), value: "0".into(), effect: TaintEffect::NoSchedule };
    (0..4).for_each(|index| Arc::make_mut(&mut stage.node(index).shape).taints.push(taint.clone()));
    let plan = stage.ripe_plan();
    assert_eq!((removed(&plan), &plan.marks.lift_hard), (vec![], &vec!["a-0".into()]));
}

#[test]
fn a_soft_taint_that_the_cache_lacks_is_still_lifted() {
    let mut stage = Stage::new();
    stage.group("a", 0, 2, 9);
    stage.pod("busy", "3", "a-0");
    stage.snapshot.actuation.soft_marked.insert("a-0".into());
    let marks = stage.plan(0).marks;
    assert_eq!((marks.lift_soft, marks.add_soft), (vec!["a-0".into()], vec!["a-1".into()]));
}
