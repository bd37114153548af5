//! One call of the planner, by the number of nodes. Each has 4 cores and 30 pods.

#![allow(clippy::unwrap_used, missing_docs, reason = "a benchmark's helpers fail the benchmark")]

#[path = "../tests/plans/stage.rs"]
#[allow(dead_code, reason = "it is the tests' too")]
mod stage;

use divan::Bencher;
use serde_json::json;

use crate::stage::Stage;

const NODES: [u32; 3] = [50, 500, 5000];
const GROUPS: u32 = 10;

fn main() {
    divan::main();
}

fn cluster(nodes: u32, pod_cpu: &str) -> Stage {
    let mut stage = Stage::new();
    (stage.settings.max_unneeded_nodes, stage.settings.growth.max_order) = (usize::MAX, u32::MAX);
    for group in (0..GROUPS).map(|group| format!("group{group}")) {
        stage.group(&group, 0, nodes / GROUPS, nodes * 2);
        for pod in 0..nodes / GROUPS * 30 {
            stage.pod(&format!("{group}-pod-{pod}"), pod_cpu, &format!("{group}-{}", pod / 30));
        }
    }
    stage
}

fn time(bencher: Bencher, mut stage: Stage) {
    bencher.bench_local(|| stage.plan(0));
}

/// Five pods a node arrive, from 50 replica sets.
fn arrival(bencher: Bencher, nodes: u32, apart: bool) {
    let mut stage = cluster(nodes, "130m");
    for pod in 0..nodes * 5 {
        let app = json!({"app": format!("app{}", pod % 50)});
        stage.pod_with(&format!("new-{pod}"), &format!("{}m", 125 + pod % 50 * 12), "", |pod| {
            if apart {
                pod["spec"]["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                    json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": app}}]);
            }
            pod["metadata"]["labels"] = app;
        });
    }
    time(bencher, stage);
}

#[divan::bench(args = NODES, max_time = 2)]
fn idle(bencher: Bencher, nodes: u32) {
    time(bencher, cluster(nodes, "130m"));
}

#[divan::bench(args = NODES, max_time = 2)]
fn scale_down(bencher: Bencher, nodes: u32) {
    time(bencher, cluster(nodes, "40m"));
}

#[divan::bench(args = NODES, max_time = 2)]
fn burst(bencher: Bencher, nodes: u32) {
    arrival(bencher, nodes, false);
}

#[divan::bench(args = NODES, max_time = 2)]
fn anti_affinity(bencher: Bencher, nodes: u32) {
    arrival(bencher, nodes, true);
}
