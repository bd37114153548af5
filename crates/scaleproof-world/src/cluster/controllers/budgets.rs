//! Works out how many disruptions each budget allows.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::json;

use crate::cluster::{Cluster, kinds};
use crate::trace::PodPhase;

pub(super) fn run(cluster: &mut Cluster) {
    for (key, budget) in &cluster.known.budgets {
        let count = |phases: &[PodPhase]| {
            cluster
                .known
                .pods_covered_by(budget)
                .filter(|pod| phases.contains(&pod.fact.phase))
                .count()
        };
        let expected = count(&[PodPhase::Pending, PodPhase::Running]);
        let healthy = count(&[PodPhase::Running]);
        let needed =
            match budget.spec.as_ref().map(|spec| (&spec.min_available, &spec.max_unavailable)) {
                Some((Some(min), _)) => share(min, expected),
                Some((_, Some(max))) => expected.saturating_sub(share(max, expected)),
                _ => 0,
            };
        let status = json!({
            "observedGeneration": budget.metadata.generation,
            "expectedPods": expected,
            "currentHealthy": healthy,
            "desiredHealthy": needed,
            "disruptionsAllowed": healthy.saturating_sub(needed),
        });
        cluster.store.edit(kinds::BUDGETS, key, |budget| budget["status"] = status);
    }
}

/// A count, or a percentage of `total` rounded up.
fn share(amount: &IntOrString, total: usize) -> usize {
    match amount {
        IntOrString::Int(count) => usize::try_from(*count).unwrap_or(0),
        IntOrString::String(percent) => {
            total.saturating_mul(percent.trim_end_matches('%').parse().unwrap_or(0)).div_ceil(100)
        }
    }
}
