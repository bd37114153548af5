//! `scaleproof-fit` against the real kube-scheduler, on random clusters and pods.
//!
//! `SCALEPROOF_PLACEMENTS` sets the number of pods to place, and `SCALEPROOF_SEED` the seed.

mod api;
mod barrier;
mod compare;
mod generate;
mod stage;

use std::env;

use libtest_mimic::Trial;
use scaleproof::{BackendOptions, ClusterKind};

use self::api::Api;
use self::compare::{Score, Snapshot};
use self::generate::Dice;
use crate::{CONTROL_PLANE, bench, test};

/// Probes that are bound stay, so many more would find the cluster full.
const PROBES_PER_CLUSTER: u64 = 20;

pub fn tests() -> Vec<Trial> {
    vec![test("differential::kube_scheduler", &[CONTROL_PLANE], kube_scheduler)]
}

fn kube_scheduler() {
    let (placements, seed) = (setting("SCALEPROOF_PLACEMENTS", 200), setting("SCALEPROOF_SEED", 1));
    let options = BackendOptions { cluster: ClusterKind::Local, ..BackendOptions::default() };
    let score = bench::on(&bench::venue(&options), async |bench| {
        let (api, mut dice, mut score) = (Api(bench), Dice::new(seed), Score::default());
        stage::prepare(api).await;
        for round in 0..placements.div_ceil(PROBES_PER_CLUSTER) {
            let cluster = generate::cluster(&mut dice, round);
            stage::build(api, &cluster).await;
            barrier::await_scheduler(api, round).await;
            let (snapshot, mut placed) = (Snapshot::read(api).await, Vec::new());
            for number in 0..PROBES_PER_CLUSTER.min(placements - round * PROBES_PER_CLUSTER) {
                let probe = generate::probe(&mut dice, &cluster, number);
                placed.push((api.place(&probe.pod).await, probe.pinned_to));
            }
            score.add_round(&snapshot, &placed);
            stage::clear(api).await;
        }
        score
    });
    println!("seed {seed}: {score}");
    assert!(score.disagreements.is_empty(), "{}", score.disagreements.join("\n\n"));
    assert!(score.bound.min(score.refused) * 4 >= placements, "one answer is under 25%");
}

fn setting(name: &str, default: u64) -> u64 {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} is not a number"));
    env::var(name).map_or(default, parse)
}
