//! Making room for a pod by deleting pods of lower priority.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use scaleproof_fit::Layout;

use crate::cluster::Key;
use crate::cluster::known::{Known, KnownPod};
use crate::trace::PodPhase;

/// The node on which the least important pods would have to go, and those pods.
pub(super) fn victims<'a>(
    known: &'a Known,
    pod: &'a KnownPod,
    layout: &mut Layout<'a>,
    numbers: &BTreeMap<&str, usize>,
) -> Option<(usize, Vec<&'a Key>)> {
    if pod.object.spec.as_ref()?.preemption_policy.as_deref() == Some("Never") {
        return None;
    }
    let mut lesser: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for (key, other) in &known.pods {
        if other.priority() < pod.priority()
            && other.fact.phase != PodPhase::Finished
            && let Some(&node) = other.fact.node.as_deref().and_then(|node| numbers.get(node))
        {
            lesser.entry(node).or_default().push((key, other));
        }
    }
    let options = lesser.into_iter().filter_map(|(node, mut others)| {
        let fits = |layout: &mut Layout<'a>| {
            let demand = layout.demand(&pod.tenant);
            layout.fits(&demand, node).is_ok()
        };
        let checkpoint = layout.checkpoint();
        others.iter().for_each(|(_, other)| layout.unbind(node, &other.tenant));
        let helps = fits(layout);
        // As many as possible are spared: the most important first, and those that are stopping last.
        others.sort_by_key(|(_, other)| (other.tenant.terminating, Reverse(other.priority())));
        others.retain(|(_, other)| {
            layout.bind(node, &other.tenant);
            let in_the_way = !fits(layout);
            if in_the_way {
                layout.unbind(node, &other.tenant);
            }
            in_the_way
        });
        layout.roll_back(checkpoint);
        helps.then_some((node, others))
    });
    let (node, others) = options.min_by_key(|(_, others)| {
        let running = || others.iter().filter(|(_, other)| !other.tenant.terminating);
        (running().map(|(_, other)| other.priority()).max(), running().count())
    })?;
    Some((node, others.into_iter().map(|(key, _)| key).collect()))
}
