//! Whatever the planner skips or remembers, it decides as the plain rules would.
//!
//! In a build with debug assertions, each shortcut checks its answer against the plain rule beside
//! it. These tests take them through random clusters.
#![cfg(debug_assertions)]

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use scaleproof_planner::{Budget, Memory, Pod, Pods};
use serde_json::{Value, from_value, json};

use crate::stage::Stage;

const NODES: [&str; 10] = ["a-0", "a-1", "a-2", "a-3", "b-0", "b-1", "b-2", "c-0", "c-1", ""];

/// What the pods of one app ask for, and their rule.
type App = (u32, u32, u8);

fn apps() -> impl Strategy<Value = Vec<App>> {
    vec((0..6u32, 0..6u32, 0..10u8), 6)
}

/// Each pod's app and node. A third are pending.
fn pods() -> impl Strategy<Value = Vec<(usize, usize)>> {
    vec((0..6usize, 0..14usize), 0..40)
}

fn shape(pod: &mut Value, app: usize, (_, gibibytes, rule): App) {
    let selector = |app: usize| json!({"matchLabels": {"app": format!("app{app}")}});
    let term = |key, app| json!({"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": key, "labelSelector": selector(app)}]});
    let spread = |key| json!([{"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector(app)}]);
    pod["metadata"]["labels"] =
        json!({"app": format!("app{app}"), "side": format!("side{}", app % 2)});
    pod["spec"]["containers"][0]["resources"]["requests"]["memory"] =
        format!("{gibibytes}Gi").into();
    match rule {
        0 => pod["spec"]["affinity"]["podAntiAffinity"] = term("kubernetes.io/hostname", app),
        1 => pod["spec"]["affinity"]["podAntiAffinity"] = term("zone", (app + 1) % 6),
        2 => pod["spec"]["affinity"]["podAffinity"] = term("zone", (app + 1) % 6),
        3 => pod["spec"]["topologySpreadConstraints"] = spread("zone"),
        4 => pod["spec"]["topologySpreadConstraints"] = spread("kubernetes.io/hostname"),
        5 => pod["spec"]["nodeSelector"] = json!({"zone": "b"}),
        6 => pod["spec"]["priority"] = (-20).into(),
        7 => pod["metadata"]["deletionTimestamp"] = "1970-01-01T00:00:00Z".into(),
        _ => {}
    }
}

fn add(stage: &mut Stage, apps: &[App], pods: &[(usize, usize)]) {
    for (number, &(app, node)) in pods.iter().enumerate() {
        let (cpu, node) = (format!("{}m", apps[app].0 * 400), NODES[node.min(NODES.len() - 1)]);
        stage.pod_with(&format!("pod{number}"), &cpu, node, |pod| shape(pod, app, apps[app]));
    }
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_cluster_that_has_changed_is_planned_like_a_fresh_one(
        apps in apps(),
        (before, after) in (pods(), pods()),
        budgets in vec((0..3usize, 0..8usize, 0..3), 0..4),
    ) {
        let mut stage = Stage::new();
        stage.settings.utilization_threshold = 0.9;
        for (name, nodes) in [("a", 4), ("b", 3), ("c", 2)] {
            stage.group(name, 0, nodes, 12);
        }
        for (number, (form, app, allowed)) in budgets.into_iter().enumerate() {
            let values = [app, app + 1, app].map(|app| format!("app{app}"));
            let selectors = [
                json!({"matchLabels": {"app": values[0], "side": "side0"}}),
                json!({"matchExpressions": [{"key": "app", "operator": "In", "values": values}]}),
                json!({"matchExpressions": [{"key": "app", "operator": "NotIn", "values": values}]}),
            ];
            let budget = json!({"metadata": {"namespace": "default", "name": number.to_string()},
                "spec": {"selector": selectors[form]}, "status": {"disruptionsAllowed": allowed}});
            let budget = Budget::new(&from_value(budget).unwrap(), &mut stage.interner);
            stage.snapshot.workloads.budgets.push(Arc::new(budget));
        }
        add(&mut stage, &apps, &before);
        stage.ripe_plan();
        add(&mut stage, &apps, &after);
        Arc::make_mut(&mut stage.snapshot.pods).remove("default/pod3");
        stage.memory = Memory::default();
        let changed = stage.ripe_plan();
        let removed = changed.removals.iter().map(|removal| removal.nodes.len()).sum::<usize>();
        prop_assert_eq!(changed.staying.len() + removed, 9);

        let mut fresh = Pods::default();
        let all: Vec<&Pod> = stage.snapshot.pods.iter().collect();
        all.into_iter().rev().for_each(|pod| fresh.put(pod.clone()));
        (stage.snapshot.pods, stage.memory) = (Arc::new(fresh), Memory::default());
        prop_assert_eq!(stage.ripe_plan(), changed);
    }
}
