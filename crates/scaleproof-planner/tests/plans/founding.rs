//! Whole plans for the five founding behaviours.

use insta::assert_yaml_snapshot;
use scaleproof_planner::*;

use crate::stage::*;

#[test]
fn a_deletion_in_flight_counts_against_the_minimum() {
    let mut stage = Stage::new();
    stage.group("a", 2, 4, 9);
    stage.deleting("i-a-0", false);
    assert_yaml_snapshot!(stage.ripe_plan());
}

#[test]
fn removal_criteria_apply_node_by_node() {
    let mut stage = Stage::new();
    stage.settings.cpu_milli_total.min = 20_000;
    stage.group("a", 0, 5, 9);
    stage
        .group("slow", 0, 1, 9)
        .tags
        .insert(format!("{OPTIONS}/scaledownunneededtime"), "1h".into());
    stage.node(0).opted_out = true;
    stage.node(1).healthy = false;
    stage.plan(0);
    stage.pod("visitor", "3", "a-2");
    stage.plan(300);
    stage.snapshot.pods = Default::default();
    assert_yaml_snapshot!(stage.plan(RIPE));
}

#[test]
fn an_empty_owned_group_goes_in_a_cooldown_but_not_in_a_drain() {
    let mut stage = Stage::new();
    let instance_types = vec!["large".into()];
    stage.settings.creation =
        Some(Creation { cluster_name: "c".into(), instance_types, max_size: 5 });
    stage.snapshot.creatable = vec![machine("large", 16)];
    for (name, nodes, owner) in [("empty", 0, "c"), ("foreign", 0, "other"), ("used", 1, "c")] {
        stage.group(name, 0, nodes, 9).tags.insert(OWNER_TAG.into(), owner.into());
    }
    stage.pod("big", "10", "");
    stage.memory.record(Outcome::Grew("used".into()), at(300), &stage.settings);
    assert_yaml_snapshot!(stage.ripe_plan());
    stage.deleting("i-used-0", true);
    assert!(stage.plan(RIPE).group_deletions.is_empty());
}

#[test]
fn atomic_groups_are_outside_the_cap() {
    let mut stage = Stage::new();
    stage.settings.max_unneeded_nodes = 1;
    stage.group("a", 0, 2, 9);
    stage.atomic_group("busy", 2, 2);
    stage.atomic_group("idle", 2, 2);
    stage.pod("job", "3", "busy-1");
    assert_yaml_snapshot!(stage.ripe_plan());
}

#[test]
fn failed_placeholders_go_and_another_group_grows() {
    let mut stage = Stage::new();
    for (name, min, nodes, desired) in [("a", 0, 4, 10), ("stuck", 1, 0, 1)] {
        let group = stage.group(name, min, nodes, 20);
        group.desired = desired;
        group.launches.push(Launch { started: at(0), failed: true });
    }
    stage.group("working", 0, 0, 9);
    (0..4).for_each(|n| stage.pod(&format!("busy-{n}"), "3", &format!("a-{n}")));
    stage.pod("pending", "3", "");
    assert_yaml_snapshot!(stage.plan(10));
}
