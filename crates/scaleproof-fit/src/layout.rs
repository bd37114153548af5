//! Pods on nodes: a cluster on which placements are tried and undone.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::topology::{Checks, Topology};
use crate::volumes::{Mount, can_mount};
use crate::{AttachLimits, Catalog, Misfit, Name, NodeShape, Occupancy, Tenant, fit};

/// Nodes, numbered from zero in the order of their addition, and the pods on them.
pub struct Layout<'a> {
    catalog: &'a Catalog,
    slots: Vec<Slot<'a>>,
    topology: Topology<'a>,
    claim_users: FxHashMap<&'a (Name, Name), i64>,
    /// What has changed since the first checkpoint.
    journal: Option<Vec<Change<'a>>>,
    releases: u64,
}

pub(crate) struct Slot<'a> {
    pub node: Arc<NodeShape>,
    pub pods: Vec<&'a Tenant>,
    pub attach_limits: Option<Arc<AttachLimits>>,
    occupancy: Occupancy,
}

enum Change<'a> {
    AddedNode,
    ChangedNode(usize, Arc<NodeShape>),
    Bound(usize, &'a Tenant),
    Unbound(usize, &'a Tenant),
}

/// A state of a [`Layout`] to go back to.
#[derive(Clone, Copy)]
pub struct Checkpoint(usize);

/// What one pod needs, worked out once for all nodes. It holds until a pod is bound or unbound.
pub struct Demand<'a> {
    pod: &'a Tenant,
    checks: Checks,
    mounts: Result<Vec<Mount<'a>>, Misfit>,
}

impl<'a> Layout<'a> {
    /// A cluster with no node.
    pub fn new(catalog: &'a Catalog) -> Self {
        let (topology, claim_users) = (Topology::new(catalog), FxHashMap::default());
        Self { catalog, slots: Vec::new(), topology, claim_users, journal: None, releases: 0 }
    }

    /// Adds a node that exists, and returns its number.
    pub fn add_node(&mut self, node: Arc<NodeShape>) -> usize {
        let limits = self.catalog.attach_limits.get(&node.name).cloned();
        self.add_new_node(node, limits)
    }

    /// Adds a node that the catalog does not know, and returns its number.
    pub fn add_new_node(
        &mut self,
        node: Arc<NodeShape>,
        attach_limits: Option<Arc<AttachLimits>>,
    ) -> usize {
        self.topology.count_node(&node, 1);
        let occupancy = Occupancy::default();
        self.slots.push(Slot { node, pods: Vec::new(), attach_limits, occupancy });
        self.note(Change::AddedNode);
        self.slots.len() - 1
    }

    /// Replaces a node's description. Its pods stay.
    pub fn change_node(&mut self, index: usize, node: Arc<NodeShape>) {
        self.releases += 1;
        let pods = self.slots[index].pods.clone();
        pods.iter().for_each(|pod| self.topology.count_pod(&self.slots, index, pod, -1));
        self.topology.count_node(&self.slots[index].node, -1);
        self.topology.count_node(&node, 1);
        let before = std::mem::replace(&mut self.slots[index].node, node);
        pods.iter().for_each(|pod| self.topology.count_pod(&self.slots, index, pod, 1));
        self.note(Change::ChangedNode(index, before));
    }

    /// A node's description.
    pub fn node(&self, index: usize) -> &NodeShape {
        &self.slots[index].node
    }

    /// What a node's pods have taken.
    pub fn occupancy(&self, index: usize) -> &Occupancy {
        &self.slots[index].occupancy
    }

    /// Puts a pod on a node, whether or not it fits.
    pub fn bind(&mut self, index: usize, pod: &'a Tenant) {
        self.count(index, pod, 1);
        self.slots[index].occupancy.add(&pod.shape);
        self.slots[index].pods.push(pod);
        self.note(Change::Bound(index, pod));
    }

    /// Takes a pod off a node, if it is there.
    pub fn unbind(&mut self, index: usize, pod: &'a Tenant) {
        let Some(place) = self.slots[index].pods.iter().rposition(|p| std::ptr::eq(*p, pod)) else {
            return;
        };
        self.releases += 1;
        self.count(index, pod, -1);
        self.slots[index].occupancy.remove(&pod.shape);
        self.slots[index].pods.swap_remove(place);
        self.note(Change::Unbound(index, pod));
    }

    /// Prepares for asking where a pod fits.
    pub fn demand(&mut self, pod: &'a Tenant) -> Demand<'a> {
        let mounts = pod.shape.claims.iter().map(|key| match Mount::resolve(key, self.catalog)? {
            mount if mount.claim.unusable => Err(Misfit::UnusableClaim(key.1.clone())),
            mount if mount.claim.for_one_pod && self.claim_users.get(key) > Some(&0) => {
                Err(Misfit::ClaimInUse(key.1.clone()))
            }
            mount => Ok(mount),
        });
        Demand { pod, mounts: mounts.collect(), checks: self.topology.checks(&self.slots, pod) }
    }

    /// Whether kube-scheduler's filters would let the pod on a node. Constraints in
    /// [`PodShape::unevaluated`](crate::PodShape::unevaluated) are ignored.
    pub fn fits(&self, demand: &Demand<'a>, index: usize) -> Result<(), Misfit> {
        let slot = &self.slots[index];
        fit::fits(&demand.pod.shape, &slot.node, &slot.occupancy)?;
        can_mount(demand.mounts.as_ref().map_err(Misfit::clone)?, slot, self.catalog)?;
        self.topology.allows(&demand.checks, &slot.node)
    }

    /// Marks the present state.
    pub fn checkpoint(&mut self) -> Checkpoint {
        Checkpoint(self.journal.get_or_insert_default().len())
    }

    /// Gives up every checkpoint, and the memory that going back would need.
    pub fn commit(&mut self) {
        self.journal.iter_mut().for_each(Vec::clear);
    }

    /// Changes whenever a pod leaves or a node changes. While it does not, whatever keeps a pod
    /// away from another goes on doing so.
    pub fn releases(&self) -> u64 {
        self.releases
    }

    /// Undoes every change since a checkpoint.
    pub fn roll_back(&mut self, Checkpoint(length): Checkpoint) {
        let mut journal = self.journal.take().unwrap_or_default();
        for change in journal.drain(length.min(journal.len())..).rev() {
            match change {
                Change::AddedNode => {
                    if let Some(slot) = self.slots.pop() {
                        self.topology.count_node(&slot.node, -1);
                    }
                }
                Change::ChangedNode(index, before) => self.change_node(index, before),
                Change::Bound(index, pod) => self.unbind(index, pod),
                Change::Unbound(index, pod) => self.bind(index, pod),
            }
        }
        self.journal = Some(journal);
    }

    fn count(&mut self, index: usize, pod: &'a Tenant, step: i64) {
        self.topology.count_pod(&self.slots, index, pod, step);
        pod.shape.claims.iter().for_each(|key| *self.claim_users.entry(key).or_default() += step);
    }

    fn note(&mut self, change: Change<'a>) {
        if let Some(journal) = &mut self.journal {
            journal.push(change);
        }
    }
}
