//! The snapshot joined up by node, on which pod placements are simulated and undone.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use scaleproof_fit::{Occupancy, PodShape, Resources, Unevaluated, fits};

use crate::{Group, HARD_TAINT, Instance, InstanceState, Node, Pass, Pod, RemovalCriteria};

/// A node with its instance and its pods.
pub(crate) struct Site<'a> {
    pub(crate) node: &'a Arc<Node>,
    pub(crate) member: Option<(&'a Group, &'a Instance)>,
    /// Whether the node is being removed, or only its object is left.
    pub(crate) leaving: bool,
    /// The pods that really run here, except finished and expendable ones.
    pub(crate) residents: Vec<&'a Pod>,
    /// The pods that the simulation has put here.
    pub(crate) guests: Vec<&'a Pod>,
    /// The larger of the residents' shares of cpu and memory.
    pub(crate) utilization: f64,
    occupancy: Occupancy,
    /// Whether the simulation may put pods here.
    open: bool,
}

pub(crate) struct Cluster<'a> {
    pub(crate) sites: Vec<Site<'a>>,
    /// Unfinished pods that have no node and are not being deleted.
    pub(crate) unbound: Vec<&'a Pod>,
    by_name: FxHashMap<&'a str, usize>,
    by_instance: FxHashMap<&'a str, usize>,
    /// Sites in the order in which they are offered to pods: least likely to be removed first.
    destinations: Vec<usize>,
    /// For each shape, how many destinations are known to have no room for it. Room only shrinks,
    /// except in an undo, which also takes these back.
    exhausted: FxHashMap<ShapeKey, usize>,
    changes: Vec<Change>,
}

/// Identifies an interned shape by its address. It is for look-up only, never for ordering.
pub(crate) type ShapeKey = *const PodShape;

enum Change {
    Closed(usize),
    Hosted(usize),
    Exhausted(ShapeKey, usize),
}

impl<'a> Cluster<'a> {
    pub(crate) fn new(pass: Pass<'a>, criteria: &RemovalCriteria) -> Self {
        let (mut sites, by_instance) = join_instances(pass);
        let by_name: FxHashMap<&str, usize> = (pass.snapshot.nodes.iter().enumerate())
            .map(|(index, node)| (&**node.name(), index))
            .collect();

        let mut unbound = Vec::new();
        for pod in pass.snapshot.pods.iter().filter(|pod| !pod.finished) {
            match pod.node.as_deref().map(|name| by_name.get(name)) {
                Some(Some(&index)) if !pod.expendable => sites[index].add_resident(pod),
                None if pod.deletion_due.is_none() => unbound.push(&**pod),
                _ => {}
            }
        }
        for site in &mut sites {
            let (cpu, memory) = shares(site.occupancy.requested(), &site.node.shape.allocatable);
            site.utilization = cpu.max(memory);
        }

        let mut destinations: Vec<_> =
            (0..sites.len()).filter(|&index| sites[index].open).collect();
        destinations.sort_by_cached_key(|&index| {
            let site = &sites[index];
            let unneeded = criteria.unneeded_since.contains_key(site.node.name());
            (unneeded, site.member.is_some(), std::cmp::Reverse((site.load_rank(), index)))
        });
        Self {
            sites,
            unbound,
            by_name,
            by_instance,
            destinations,
            exhausted: FxHashMap::default(),
            changes: Vec::new(),
        }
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

    /// The capacity of all nodes that are not leaving.
    pub(crate) fn capacity(&self) -> Resources {
        let mut total = Resources::default();
        for site in self.sites.iter().filter(|site| !site.leaving) {
            total.add(&site.node.shape.capacity);
        }
        total
    }

    /// Puts `pod` on the first open node that it fits.
    pub(crate) fn place(&mut self, pod: &'a Pod) -> Option<&'a Node> {
        let key = Arc::as_ptr(&pod.shape);
        let exhausted = self.exhausted.entry(key).or_default();
        self.changes.push(Change::Exhausted(key, *exhausted));
        while let Some(&index) = self.destinations.get(*exhausted) {
            let site = &self.sites[index];
            if site.open && fits(&pod.shape, &site.node.shape, &site.occupancy).is_ok() {
                return Some(self.host(index, pod));
            }
            *exhausted += 1;
        }
        None
    }

    /// Puts `pod` on one node, whether or not it fits.
    pub(crate) fn host(&mut self, index: usize, pod: &'a Pod) -> &'a Node {
        self.changes.push(Change::Hosted(index));
        let site = &mut self.sites[index];
        site.occupancy.add(&pod.shape);
        site.guests.push(pod);
        site.node
    }

    /// Stops putting pods on a node.
    pub(crate) fn close(&mut self, index: usize) {
        if std::mem::take(&mut self.sites[index].open) {
            self.changes.push(Change::Closed(index));
        }
    }

    /// Runs a simulation, and undoes it if it fails.
    pub(crate) fn attempt<E>(
        &mut self,
        simulate: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.changes.clear();
        simulate(self).inspect_err(|_| self.undo())
    }

    fn undo(&mut self) {
        while let Some(change) = self.changes.pop() {
            match change {
                Change::Closed(index) => self.sites[index].open = true,
                Change::Hosted(index) => {
                    let site = &mut self.sites[index];
                    if let Some(pod) = site.guests.pop() {
                        site.occupancy.remove(&pod.shape);
                    }
                }
                Change::Exhausted(key, count) => {
                    self.exhausted.insert(key, count);
                }
            }
        }
    }
}

impl<'a> Site<'a> {
    fn add_resident(&mut self, pod: &'a Pod) {
        self.occupancy.add(&pod.shape);
        self.residents.push(pod);
        // Anti-affinity also keeps other pods away, and which ones is not evaluated.
        self.open &= !pod.shape.unevaluated.contains(&Unevaluated::PodAntiAffinity);
    }

    /// Orders nodes from empty to full. The bits of a non-negative float sort as it does.
    pub(crate) fn load_rank(&self) -> (bool, u64) {
        let occupied = self.residents.iter().any(|pod| !pod.belongs_to_node());
        (occupied, self.utilization.to_bits())
    }
}

/// The shares of `whole`'s cpu and memory that `part` amounts to.
pub(crate) fn shares(part: &Resources, whole: &Resources) -> (f64, f64) {
    let share = |part: i64, whole: i64| part as f64 / whole.max(1) as f64;
    (share(part.cpu_milli, whole.cpu_milli), share(part.memory, whole.memory))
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
        Site {
            node,
            member,
            leaving,
            residents: Vec::new(),
            guests: Vec::new(),
            utilization: 0.0,
            occupancy: Occupancy::default(),
            open: node.ready && !marked && !leaving,
        }
    });
    (sites.collect(), by_instance)
}
