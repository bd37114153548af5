//! What a subject has done so far, where the present state alone does not say.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use scaleproof_world::trace::{
    AwsCall, Call, Event, GroupFact, InstanceFact, Interference, Life, NodeFact, PodFact, Seq, Verb,
};

use super::Moment;
use crate::call_kind::CallKind;

#[derive(Debug, Default)]
pub(crate) struct History {
    /// The groups in the subject's care, and whether it owns each.
    pub managed: BTreeMap<String, bool>,
    /// The calls by which it created groups, or tried to delete them.
    pub created: BTreeMap<String, Seq>,
    pub deletions: BTreeMap<String, Seq>,
    /// Nodes that carry its removal mark now, and the call that set it.
    pub marked: BTreeMap<String, Seq>,
    /// For each node, the first call that could not be taken back: an eviction, or a terminate
    /// that the gate did not make fail.
    pub given_up: BTreeMap<String, Seq>,
    /// Nodes with a terminate call that is still on its way to the cloud.
    pub terminating: BTreeMap<Seq, String>,
    /// The entries in which the cloud chose an instance to end because the subject lowered a size.
    pub cloud_victims: Vec<Seq>,
    /// The entries in which the subject lowered a group's desired capacity by a resize.
    pub decreases: BTreeMap<String, Seq>,
    /// Every node that there has been, with its group.
    nodes_seen: BTreeMap<String, Option<String>>,
    /// The (node, key) of the taints that it added, and the instances that it protected.
    pub own_taints: BTreeSet<(String, String)>,
    pub own_protection: BTreeSet<String>,
    pub own_cordons: BTreeSet<String>,
    /// Every instance that there has been, by its node's name.
    pub instances_seen: BTreeSet<String>,
    /// For each group, the nodes that are candidates for removal now, and the most there have been.
    candidates: BTreeMap<String, BTreeSet<String>>,
    pub most_candidates: BTreeMap<String, (usize, Seq)>,
    /// Whether any call of its has changed the world.
    pub acted: bool,
    /// What it asked for that the world could not give.
    pub unsupported: BTreeSet<String>,
    /// The calls that the gate holds now, except Kubernetes reads, which only order a start-up.
    pub held: BTreeSet<Seq>,
    pub life: CurrentLife,
    /// Its heartbeats, in all of its lives.
    pub beats: usize,
    first_start: Option<Duration>,
    /// For each node, the earliest time at which it can have seemed to join or to lose its last pod.
    emptied: BTreeMap<String, Duration>,
}

/// The subject since it last started.
#[derive(Debug, Default)]
pub(crate) struct CurrentLife {
    pub calls: usize,
    pub loops: usize,
    /// The resources whose watches have opened.
    pub watching: BTreeSet<String>,
    /// When it first asked to list or watch anything, and its heartbeats until then.
    pub first_read: Option<(Duration, usize)>,
    /// Where in the trace it began.
    began: usize,
    /// The times of the last two heartbeats, older first.
    beats: [Duration; 2],
}

impl CurrentLife {
    /// The time of its last heartbeat, or else of its start.
    pub fn last_beat(&self) -> Duration {
        self.beats[1]
    }
}

impl History {
    pub fn has_seen(&self, node: &str) -> bool {
        self.nodes_seen.contains_key(node)
    }

    pub fn group_of(&self, node: &str) -> Option<&str> {
        self.nodes_seen.get(node)?.as_deref()
    }

    /// Every node that a group has had.
    pub fn nodes_of<'a>(&'a self, group: &'a str) -> impl Iterator<Item = &'a str> {
        self.nodes_seen
            .iter()
            .filter(move |(_, its)| its.as_deref() == Some(group))
            .map(|(node, _)| node.as_str())
    }

    /// Whether the scenario holds a call that the subject, in its current life, may be waiting for.
    pub fn held_by_scenario(&self) -> bool {
        self.held.last().is_some_and(|call| call.0 > self.life.began)
    }

    /// The earliest time that the subject could put on something that happens now. A loop reads
    /// the time before it reads the cluster, and a heartbeat may mark either end of a loop.
    pub fn earliest_notice(&self, now: Duration, reaction: Duration) -> Duration {
        if self.life.loops == 0 { now.saturating_sub(reaction) } else { self.life.beats[0] }
    }

    /// The earliest time from which the subject may count a node as unneeded.
    pub fn unneeded_since(&self, node: &str, reaction: Duration) -> Duration {
        let emptied = self.emptied.get(node).copied().max(self.first_start).unwrap_or_default();
        if self.life.loops == 0 { emptied.saturating_sub(reaction) } else { emptied }
    }

    pub(super) fn take_in(&mut self, moment: &Moment) {
        let (seq, at) = (moment.entry.seq, moment.entry.at());
        let cause = moment.entry.cause;
        match &moment.entry.event {
            Event::Subject(Life::Started) => {
                self.first_start.get_or_insert(at);
                self.life = CurrentLife { began: seq.0, beats: [at; 2], ..CurrentLife::default() };
            }
            Event::Entrusted { group, owned } => drop(self.managed.insert(group.clone(), *owned)),
            Event::Call(call) => {
                self.life.calls += 1;
                if moment
                    .conventions
                    .heartbeat
                    .as_ref()
                    .is_some_and(|heartbeat| *heartbeat == call.operation())
                {
                    self.beats += 1;
                    self.life.loops += 1;
                    self.life.beats = [self.life.beats[1], at];
                }
                match call {
                    Call::Aws(aws) => self.take_in_aws_call(moment, call, aws),
                    Call::Kubernetes(read) if matches!(read.verb, Verb::List | Verb::Watch) => {
                        self.life.first_read.get_or_insert((at, self.life.loops));
                    }
                    Call::Kubernetes(_) => {}
                }
            }
            Event::Gate(Interference::RequestHeld | Interference::ReplyHeld) => {
                self.held.extend(
                    moment
                        .cause()
                        .filter(|(_, call)| !matches!(call, Call::Kubernetes(call) if !call.verb.writes()))
                        .map(|(seq, _)| seq),
                );
            }
            Event::Gate(Interference::Released) => self.held.retain(|held| Some(*held) != cause),
            Event::Gate(Interference::Failed) => {
                self.given_up.retain(|_, call| Some(*call) != cause)
            }
            Event::Reply { .. } | Event::Gate(_) => {
                if let Some((call_seq, call)) = moment.cause() {
                    self.terminating.remove(&call_seq);
                    self.life
                        .watching
                        .extend(call.operation().strip_prefix("watch ").map(str::to_owned));
                }
            }
            Event::Unsupported(what) => drop(self.unsupported.insert(what.clone())),
            Event::Group(group) => self.take_in_group(moment, group),
            Event::Instance(instance) => self.take_in_instance(moment, instance),
            Event::Node(node) => self.take_in_node(moment, node),
            Event::NodeGone(node) => {
                self.marked.remove(node);
                for nodes in self.candidates.values_mut() {
                    nodes.remove(node);
                }
            }
            Event::Pod(pod) => self.take_in_pod(moment, &pod.name, Some(pod)),
            Event::PodGone(name) => self.take_in_pod(moment, name, None),
            _ => {}
        }
        let is_fact = !matches!(
            moment.entry.event,
            Event::Reply { .. } | Event::Gate(_) | Event::Unsupported(_) | Event::Notice { .. }
        );
        self.acted |= is_fact && cause.is_some();
    }

    fn take_in_aws_call(&mut self, moment: &Moment, call: &Call, aws: &AwsCall) {
        let seq = moment.entry.seq;
        if CallKind::Terminate.matches(call, moment.ledger)
            && let Some(instance) = aws.get("InstanceId").and_then(|id| moment.ledger.instance(id))
        {
            self.given_up.entry(instance.node.clone()).or_insert(seq);
            self.terminating.insert(seq, instance.node.clone());
        }
        if CallKind::DeleteGroup.matches(call, moment.ledger) {
            self.deletions.extend(aws.group().map(|group| (group.to_owned(), seq)));
        }
    }

    fn take_in_group(&mut self, moment: &Moment, group: &GroupFact) {
        let Some((seq, call)) = moment.cause() else { return };
        let (name, entry) = (&group.name, moment.entry.seq);
        let before = moment.ledger.group(name);
        if before.is_none() {
            self.managed.insert(name.clone(), true);
            self.created.insert(name.clone(), seq);
        }
        if CallKind::Decrease.matches(call, moment.ledger) {
            self.decreases.entry(name.clone()).or_insert(entry);
        }
    }

    fn take_in_instance(&mut self, moment: &Moment, instance: &InstanceFact) {
        self.instances_seen.insert(instance.node.clone());
        let (Some((seq, call)), Some(before)) =
            (moment.cause(), moment.ledger.instance(&instance.id))
        else {
            return;
        };
        if instance.protected && !before.protected {
            self.own_protection.insert(instance.id.clone());
        }
        if before.is_live() && !instance.is_live() {
            self.given_up.entry(instance.node.clone()).or_insert(seq);
            if !CallKind::Terminate.matches(call, moment.ledger) {
                self.cloud_victims.push(moment.entry.seq);
            }
        }
    }

    fn take_in_node(&mut self, moment: &Moment, node: &NodeFact) {
        let group = || moment.ledger.instance_of(&node.name).map(|instance| instance.group.clone());
        if !self.has_seen(&node.name) {
            self.nodes_seen.insert(node.name.clone(), group());
            let noticed = self.earliest_notice(moment.entry.at(), Duration::ZERO);
            self.emptied.insert(node.name.clone(), noticed);
        }
        let has =
            |mark: &Option<String>| mark.as_ref().is_some_and(|key| node.taints.contains(key));
        let is_marked = has(&moment.conventions.removal_mark);
        if !is_marked {
            self.marked.remove(&node.name);
        }
        let Some(call) = moment.entry.cause else { return };
        if is_marked {
            self.marked.entry(node.name.clone()).or_insert(call);
        }
        if let Some(before) = moment.ledger.node(&node.name) {
            if node.cordoned && !before.cordoned {
                self.own_cordons.insert(node.name.clone());
            }
            self.own_taints.extend(
                node.taints.difference(&before.taints).map(|key| (node.name.clone(), key.clone())),
            );
        }
        let Some(instance) = moment.ledger.instance_of(&node.name) else { return };
        let candidates = self.candidates.entry(instance.group.clone()).or_default();
        if has(&moment.conventions.candidate_mark) && !is_marked {
            candidates.insert(node.name.clone());
            let most =
                self.most_candidates.entry(instance.group.clone()).or_insert((0, moment.entry.seq));
            if candidates.len() > most.0 {
                *most = (candidates.len(), moment.entry.seq);
            }
        } else {
            candidates.remove(&node.name);
        }
    }

    fn take_in_pod(&mut self, moment: &Moment, name: &str, after: Option<&PodFact>) {
        let before = moment
            .ledger
            .pod(name)
            .filter(|pod| pod.needs_eviction() && after.is_none_or(|pod| !pod.needs_eviction()));
        let Some(node) = before.and_then(|pod| pod.node.clone()) else { return };
        match moment.entry.cause {
            Some(call) => drop(self.given_up.entry(node).or_insert(call)),
            None => {
                let noticed = self.earliest_notice(moment.entry.at(), Duration::ZERO);
                self.emptied.insert(node, noticed);
            }
        }
    }
}
