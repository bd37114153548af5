//! Scale-up, and capacity that does not arrive.

use scaleproof_planner::*;

use crate::stage::*;

fn grown(plan: &Plan) -> Vec<(&str, u32)> {
    plan.scale_ups.iter().map(|scale_up| (&*scale_up.group, scale_up.to)).collect()
}

#[test]
fn a_decrease_may_drop_only_placeholders() {
    use DecreaseError::*;
    for (min, delta, expected) in [
        (0, -6, Ok(4)),
        (0, -1, Ok(9)),
        (0, 0, Err(NotADecrease)),
        (0, 1, Err(NotADecrease)),
        (0, -7, Err(BelowRealInstances)),
        (0, i64::MIN, Err(BelowRealInstances)),
        (5, -6, Err(BelowMinimum)),
    ] {
        let mut stage = Stage::new();
        let group = stage.group("a", min, 4, 20);
        group.desired = 10;
        assert_eq!(group.decreased_by(delta), expected, "min {min}, delta {delta}");
    }
}

#[test]
fn the_least_wasteful_group_grows_first_and_capacity_is_ordered_once() {
    let mut stage = Stage::new();
    stage.group("large", 0, 0, 9).sizing = Sizing::Known(machine("large", 64));
    stage.group("small", 0, 0, 2);
    (0..5).for_each(|n| stage.pod(&format!("p{n}"), "2", ""));
    assert_eq!(grown(&stage.plan(0)), [("large", 1), ("small", 2)]);
    stage.snapshot.groups[0].desired = 1;
    stage.snapshot.actuation.operations.insert("small".into(), GroupOperation::Grow(2));
    assert_eq!(grown(&stage.plan(10)), []);
}

#[test]
fn an_atomic_group_grows_straight_to_its_maximum() {
    let mut stage = Stage::new();
    stage.atomic_group("a", 0, 8);
    stage.pod("p", "1", "");
    assert_eq!(grown(&stage.plan(0)), [("a", 8)]);
}

#[test]
fn a_slow_launch_gets_the_provision_time_despite_an_older_failure() {
    let mut stage = Stage::new();
    stage.group("a", 0, 0, 9).launches.push(Launch { started: at(0), failed: true });
    stage.plan(90);
    stage.snapshot.groups[0].desired = 2;
    assert_eq!((stage.plan(100).give_ups, stage.plan(1000).give_ups), (vec![], vec![]));
    assert_eq!(stage.plan(1001).give_ups[0].reason, Shortfall::TimedOut);
}

#[test]
fn unjoined_instances_are_replaced_at_the_minimum() {
    let mut stage = Stage::new();
    stage.group("a", 1, 2, 9);
    stage.snapshot.nodes.clear();
    assert_eq!((stage.plan(0).unjoined, stage.plan(900).unjoined), (vec![], vec![]));
    let decrements: Vec<_> = stage.plan(901).unjoined.iter().map(|u| u.decrement).collect();
    assert_eq!(decrements, [true, false]);
}

#[test]
fn only_recorded_protection_is_lifted_once_the_cloud_has_settled() {
    let mut stage = Stage::new();
    let group = stage.group("a", 0, 2, 9);
    group.instances.iter_mut().for_each(|instance| instance.protected = true);
    stage.snapshot.guarded.insert("a".into(), vec!["i-a-1".into()]);
    assert_eq!(
        (stage.plan(0).protection_lifts, stage.plan(299).protection_lifts),
        (vec![], vec![])
    );
    stage.snapshot.groups[0].desired = 1;
    let plan = stage.plan(300);
    assert_eq!((plan.protection_lifts, plan.scale_ups[0].to), (vec![], 2));
    stage.snapshot.groups[0].desired = 2;
    assert_eq!(stage.plan(310).protection_lifts[0].instances, ["i-a-1".into()]);
}
