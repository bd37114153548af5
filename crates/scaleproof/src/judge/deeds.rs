//! The subject's orders, removals and evictions, with their times.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use scaleproof_world::trace::{Event, Interference, Ledger, PodPhase, Seq};

use super::Moment;
use crate::call_kind::CallKind;

/// An increase of a group's desired capacity by the subject.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub group: String,
    pub from: usize,
    pub to: usize,
    pub entry: Seq,
    pub at: Duration,
    /// The earliest time that the subject could put on it.
    pub decided: Duration,
}

/// A pod that the subject told to stop.
#[derive(Debug)]
pub(crate) struct Eviction {
    pub workload: String,
    pub grace: Option<i64>,
    pub entry: Seq,
}

/// The most nodes that were ever in some state at once, and where that was.
pub(crate) type Peak = Option<(usize, Seq)>;

/// Times are the earliest that the subject could put on each thing, so no check accuses it of haste.
#[derive(Debug, Default)]
pub(crate) struct Deeds {
    pub orders: Vec<Order>,
    pub evictions: Vec<Eviction>,
    /// By node, the entry in which the subject's call ended its instance.
    pub ended: BTreeMap<String, Seq>,
    /// By node, when the subject first marked, drained or terminated it.
    pub removal_began: BTreeMap<String, Duration>,
    /// When the gate first made an increase fail, and when it last made a step of a removal fail.
    pub growth_failed: Option<Duration>,
    pub removal_failed: Option<Duration>,
    /// When a pod last appeared without a node.
    pub pod_appeared: Duration,
    pub most_marked: Peak,
    pub most_draining: Peak,
    /// The (kind, name, reason) of its events.
    pub notices: BTreeSet<(String, String, String)>,
}

impl Deeds {
    pub(super) fn take_in(
        &mut self,
        moment: &Moment,
        decided: Duration,
        marked: &BTreeMap<String, Seq>,
    ) {
        let (entry, ledger) = (moment.entry, moment.ledger);
        if let Event::Pod(pod) = &entry.event
            && pod.node.is_none()
            && ledger.pod(&pod.name).is_none()
        {
            self.pod_appeared = entry.at();
        }
        let Some((_, call)) = moment.cause() else { return };
        let began = match &entry.event {
            Event::Group(group) => {
                let from = ledger.group(&group.name).map_or(0, |before| before.desired);
                if group.desired > from {
                    let (to, group, at) = (group.desired, group.name.clone(), entry.at());
                    self.orders.push(Order { group, from, to, entry: entry.seq, at, decided });
                }
                None
            }
            Event::Instance(instance) if !instance.is_live() => {
                self.ended.entry(instance.node.clone()).or_insert(entry.seq);
                Some(&instance.node)
            }
            Event::Node(node) if marked.get(&node.name) == entry.cause.as_ref() => {
                let is_live =
                    |node: &&String| ledger.instance_of(node).is_some_and(|i| i.is_live());
                raise(&mut self.most_marked, marked.keys().filter(is_live).count(), entry.seq);
                Some(&node.name)
            }
            Event::Pod(pod) if pod.phase == PodPhase::Stopping => {
                let workload = pod.workload().unwrap_or_default().to_owned();
                self.evictions.push(Eviction { workload, grace: pod.grace, entry: entry.seq });
                let mut nodes = draining(ledger);
                nodes.extend(&pod.node);
                raise(&mut self.most_draining, nodes.len(), entry.seq);
                pod.node.as_ref()
            }
            Event::Gate(Interference::Failed) => {
                let removal = [CallKind::Mark, CallKind::Evict, CallKind::Terminate];
                if CallKind::Increase.matches(call, ledger) {
                    self.growth_failed.get_or_insert(decided);
                } else if removal.iter().any(|kind| kind.matches(call, ledger)) {
                    self.removal_failed = Some(decided);
                }
                None
            }
            Event::Notice { kind, name, reason } => {
                self.notices.insert((kind.clone(), name.clone(), reason.clone()));
                None
            }
            _ => None,
        };
        if let Some(node) = began {
            self.removal_began.entry(node.clone()).or_insert(decided);
        }
    }
}

fn draining(ledger: &Ledger) -> BTreeSet<&String> {
    let stopping = ledger.pods().filter(|pod| pod.phase == PodPhase::Stopping);
    stopping.filter_map(|pod| pod.node.as_ref()).collect()
}

fn raise(peak: &mut Peak, count: usize, entry: Seq) {
    if peak.is_none_or(|(most, _)| count > most) {
        *peak = Some((count, entry));
    }
}
