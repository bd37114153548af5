//! The snapshot joined up by node, on which pod placements are simulated and undone.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use scaleproof_fit::{Checkpoint, Layout, NodeShape, Resources, Taint, TaintEffect};

use crate::first_fit::FirstFit;
use crate::{
    Group, HARD_TAINT, Instance, InstanceState, Node, Pass, Pod, RemovalCriteria, utilization,
};

/// A node with its instance and its pods. It has the same number in the layout.
pub(crate) struct Site<'a> {
    pub(crate) node: &'a Arc<Node>,
    pub(crate) member: Option<(&'a Group, &'a Instance)>,
    pub(crate) ready: bool,
    /// Whether the node is being removed, or only its object is left.
    pub(crate) leaving: bool,
    /// The pods that really run here, except finished and expendable ones.
    pub(crate) residents: Vec<&'a Pod>,
    /// The pods that the simulation has put here.
    pub(crate) guests: Vec<&'a Pod>,
    /// The share of the node that its residents request.
    pub(crate) utilization: f64,
    /// Whether the simulation may put pods here.
    pub(crate) open: bool,
}

pub(crate) struct Cluster<'a> {
    pub(crate) sites: Vec<Site<'a>>,
    pub(crate) layout: Layout<'a>,
    /// Unfinished pods that have no node and are not being deleted.
    pub(crate) unbound: Vec<&'a Pod>,
    by_name: FxHashMap<&'a str, usize>,
    by_instance: FxHashMap<&'a str, usize>,
    /// Least likely to be removed first.
    pub(crate) destinations: FirstFit,
}

/// What came of vacating some nodes.
pub(crate) struct Move<'a> {
    /// The pods that found room, each with its new node.
    pub(crate) hosted: Vec<(usize, &'a Pod)>,
    /// The pods that found none, each with its old node.
    pub(crate) stranded: Vec<(usize, &'a Pod)>,
    checkpoint: Checkpoint,
    known: Vec<(usize, usize)>,
    were_open: Vec<(usize, bool)>,
}

/// How much there is of a cluster.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) nodes: i64,
    pub(crate) cpu_milli: i64,
    pub(crate) memory: i64,
}

impl Totals {
    pub(crate) fn add(&mut self, each: &Resources, nodes: u32) {
        let more = |total: i64, each: i64| total.saturating_add(each.saturating_mul(nodes.into()));
        self.nodes = more(self.nodes, 1);
        self.cpu_milli = more(self.cpu_milli, each.cpu_milli);
        self.memory = more(self.memory, each.memory);
    }
}

impl<'a> Cluster<'a> {
    pub(crate) fn new(pass: Pass<'a>, criteria: &RemovalCriteria) -> Self {
        let (mut sites, by_instance) = join_instances(pass);
        let mut layout = Layout::new(&pass.snapshot.catalog);
        let by_name: FxHashMap<&str, usize> = (pass.snapshot.nodes.iter())
            .map(|node| (&**node.name(), layout.add_node(node.shape.clone())))
            .collect();
        let mut unbound = Vec::new();
        for pod in pass.snapshot.pods.iter().filter(|pod| !pod.finished) {
            match pod.node.as_deref().map(|name| by_name.get(name)) {
                Some(Some(&index)) if !pod.is_expendable(pass.settings) => {
                    layout.bind(index, &pod.tenant);
                    sites[index].residents.push(pod);
                }
                None if pod.deletion_due.is_none() => unbound.push(&**pod),
                _ => {}
            }
        }
        for site in &mut sites {
            site.utilization = utilization::of(pass, site);
        }
        let mut destinations: Vec<_> =
            (0..sites.len()).filter(|&index| sites[index].open).collect();
        destinations.sort_by_cached_key(|&index| {
            let site = &sites[index];
            let unneeded = criteria.unneeded_since.contains_key(site.node.name());
            (unneeded, site.member.is_some(), Reverse((site.load_rank(), index)))
        });
        let destinations = FirstFit::new(destinations);
        Self { sites, layout, unbound, by_name, by_instance, destinations }
    }

    pub(crate) fn index_of_node(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub(crate) fn index_of_instance(&self, instance: &Instance) -> Option<usize> {
        self.by_instance.get(&*instance.id).copied()
    }

    pub(crate) fn site_of(&self, instance: &Instance) -> Option<&Site<'a>> {
        self.index_of_instance(instance).map(|index| &self.sites[index])
    }

    pub(crate) fn totals(&self, counted: impl Fn(&Site<'_>) -> bool) -> Totals {
        let mut totals = Totals::default();
        for site in self.sites.iter().filter(|site| counted(site)) {
            totals.add(&site.node.shape.capacity, 1);
        }
        totals
    }

    /// Puts `pod` on the first open node that it fits.
    pub(crate) fn place(&mut self, pod: &'a Pod) -> Option<usize> {
        let is_open = |index: usize| self.sites[index].open;
        let index = self.destinations.find(&mut self.layout, &pod.tenant, is_open)?;
        self.host(index, pod);
        Some(index)
    }

    /// Puts `pod` on one node, whether or not it fits.
    pub(crate) fn host(&mut self, index: usize, pod: &'a Pod) {
        self.layout.bind(index, &pod.tenant);
        self.sites[index].guests.push(pod);
    }

    /// Marks nodes for removal, and moves these pods off them as far as there is room. The marked
    /// nodes remain, as they do while a drain waits: a spread may still count them as domains.
    pub(crate) fn vacate(
        &mut self,
        nodes: &[usize],
        mut moving: Vec<(usize, &'a Pod)>,
    ) -> Move<'a> {
        let checkpoint = self.layout.checkpoint();
        let known = moving.iter().map(|(_, pod)| self.destinations.save(&pod.tenant)).collect();
        moving.iter().for_each(|&(index, pod)| self.layout.unbind(index, &pod.tenant));
        let mut were_open = Vec::new();
        for &index in nodes {
            self.layout.change_node(index, marked(&self.sites[index].node.shape).into());
            were_open.push((index, std::mem::take(&mut self.sites[index].open)));
        }
        moving.sort_by_key(|(_, pod)| Reverse(size(pod)));
        let mut hosted = Vec::new();
        // One pod's place can be what another's affinity or spread was waiting for.
        let mut before = usize::MAX;
        while moving.len() < std::mem::replace(&mut before, moving.len()) {
            moving
                .retain(|&(_, pod)| self.place(pod).map(|host| hosted.push((host, pod))).is_none());
        }
        Move { hosted, stranded: moving, checkpoint, known, were_open }
    }

    /// Undoes the latest move.
    pub(crate) fn undo(&mut self, Move { hosted, checkpoint, known, were_open, .. }: Move<'a>) {
        self.layout.roll_back(checkpoint);
        self.destinations.restore(known);
        hosted.into_iter().for_each(|(host, _)| _ = self.sites[host].guests.pop());
        were_open.into_iter().for_each(|(index, open)| self.sites[index].open = open);
    }
}

impl Site<'_> {
    /// Whether it has the mark of a removal that nothing is known to be carrying out.
    pub(crate) fn is_abandoned(&self) -> bool {
        !self.leaving && self.node.shape.has_taint(HARD_TAINT)
    }

    /// Orders nodes from empty to full. The bits of a non-negative float sort as it does.
    pub(crate) fn load_rank(&self) -> (bool, u64) {
        let occupied = self.residents.iter().any(|pod| !pod.belongs_to_node());
        (occupied, self.utilization.to_bits())
    }
}

pub(crate) fn hard_taint() -> Taint {
    Taint { key: HARD_TAINT.into(), value: "".into(), effect: TaintEffect::NoSchedule }
}

fn marked(node: &NodeShape) -> NodeShape {
    let mut node = node.clone();
    node.taints.push(hard_taint());
    node
}

/// Orders pods from small to large.
pub(crate) fn size(pod: &Pod) -> (i64, i64) {
    let requests = &pod.tenant.shape.requests;
    (requests.cpu_milli, requests.memory)
}

fn join_instances(pass: Pass<'_>) -> (Vec<Site<'_>>, FxHashMap<&str, usize>) {
    let snapshot = pass.snapshot;
    let mut members: FxHashMap<&str, _> = (snapshot.groups.iter())
        .flat_map(|group| group.instances.iter().map(move |i| (&*i.id, (group, i))))
        .collect();
    let mut by_instance = FxHashMap::default();
    for (index, node) in snapshot.nodes.iter().enumerate() {
        // Removing one of two nodes that claim an instance would end the other's pods undrained.
        if let Some(id) = node.instance.as_deref()
            && by_instance.insert(id, index).is_some()
        {
            members.remove(id);
        }
    }
    let sites = snapshot.nodes.iter().map(|node| {
        let member = node.instance.as_deref().and_then(|id| members.get(id).copied());
        let marked = node.shape.has_taint(HARD_TAINT);
        let leaving = member.map_or(marked, |(_, instance)| {
            instance.state == InstanceState::Terminating
                || snapshot.actuation.deletions.contains_key(&instance.id)
        });
        let ready = node.is_ready(pass.settings);
        Site {
            node,
            member,
            ready,
            leaving,
            residents: Vec::new(),
            guests: Vec::new(),
            utilization: 0.0,
            open: ready && !marked && !leaving,
        }
    });
    (sites.collect(), by_instance)
}
