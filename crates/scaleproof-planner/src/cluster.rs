//! The snapshot joined up by node, on which pod placements are simulated and undone.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use scaleproof_fit::{Checkpoint, Layout, NodeShape, Resources, Taint, TaintEffect};

use crate::first_fit::FirstFit;
use crate::{
    Group, HARD_TAINT, Instance, InstanceState, Node, Pass, Pod, RemovalCriteria, Settings,
    Snapshot,
};

/// A node with its instance and its pods. It has the same number in the layout.
pub(crate) struct Site<'a> {
    pub(crate) node: &'a Arc<Node>,
    pub(crate) member: Option<(&'a Group, &'a Instance)>,
    pub(crate) ready: bool,
    /// Whether the node is being removed, or only its object is left.
    pub(crate) leaving: bool,
    /// Every pod that is bound to it.
    pub(crate) pods: &'a [Pod],
    settings: &'a Settings,
    /// The pods that the simulation has put here.
    pub(crate) guests: Vec<&'a Pod>,
    /// The share of the node that its residents request.
    pub(crate) utilization: f64,
    /// Whether the simulation may put pods here.
    pub(crate) open: bool,
    /// Whether any resident would have to move.
    occupied: bool,
    was_unneeded: bool,
    /// Its place among the destinations.
    rank: Option<usize>,
}

pub(crate) struct Cluster<'a> {
    pub(crate) sites: Vec<Site<'a>>,
    /// Empty until [`Cluster::lay_out`].
    pub(crate) layout: Layout<'a>,
    is_laid_out: bool,
    /// Unfinished pods that have no node and are not being deleted.
    pub(crate) unbound: Vec<&'a Pod>,
    /// Made with the layout.
    by_name: FxHashMap<&'a str, usize>,
    /// By group, the site of each of its instances.
    rosters: Rosters<'a>,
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
        let (members, rosters) = join_instances(pass);
        let sites = pass.snapshot.nodes.iter().zip(members);
        let unbound = pass.snapshot.pods.unbound();
        Self {
            sites: sites.map(|(node, member)| Site::new(pass, node, member, criteria)).collect(),
            layout: Layout::new(&pass.snapshot.catalog),
            is_laid_out: false,
            unbound: unbound.filter(|pod| !pod.finished && pod.deletion_due.is_none()).collect(),
            by_name: FxHashMap::default(),
            rosters,
            destinations: FirstFit::default(),
        }
    }

    /// Prepares for placing pods. It visits every pod, so a plan that places none goes without.
    pub(crate) fn lay_out(&mut self) {
        if std::mem::replace(&mut self.is_laid_out, true) {
            return;
        }
        for site in &self.sites {
            let index = self.layout.add_node(site.node.shape.clone());
            self.by_name.insert(site.node.name(), index);
            site.residents().for_each(|pod| self.layout.bind(index, &pod.tenant));
        }
        let mut open: Vec<_> =
            (0..self.sites.len()).filter(|&index| self.sites[index].open).collect();
        open.sort_by_cached_key(|&index| {
            let site = &self.sites[index];
            (site.was_unneeded, site.member.is_some(), Reverse((site.load_rank(), index)))
        });
        open.iter().enumerate().for_each(|(rank, &index)| self.sites[index].rank = Some(rank));
        self.destinations = FirstFit::new(open);
    }

    pub(crate) fn index_of_node(&mut self, name: &str) -> Option<usize> {
        self.lay_out();
        self.by_name.get(name).copied()
    }

    /// A group's instances, each with the number of its site.
    pub(crate) fn roster<'g>(
        &self,
        group: &'g Group,
    ) -> impl Iterator<Item = (&'g Instance, Option<usize>)> {
        group.instances.iter().zip(self.rosters.get(&*group.name).into_iter().flatten().copied())
    }

    pub(crate) fn sites_of(&self, group: &Group) -> impl Iterator<Item = &Site<'a>> {
        self.roster(group).filter_map(|(_, index)| Some(&self.sites[index?]))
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
        self.lay_out();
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
        self.lay_out();
        // Only the latest move is ever undone.
        self.layout.commit();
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
        let freed =
            hosted.iter().map(|(host, _)| host).chain(were_open.iter().map(|(index, _)| index));
        self.destinations.restore(known, freed.filter_map(|&index| self.sites[index].rank));
        hosted.into_iter().for_each(|(host, _)| _ = self.sites[host].guests.pop());
        were_open.into_iter().for_each(|(index, open)| self.sites[index].open = open);
    }
}

impl<'a> Site<'a> {
    fn new(
        pass: Pass<'a>,
        node: &'a Arc<Node>,
        member: Option<Member<'a>>,
        criteria: &RemovalCriteria,
    ) -> Self {
        let marked = node.shape.has_taint(HARD_TAINT);
        let leaving = member.map_or(marked, |Member { instance, .. }| {
            instance.state == InstanceState::Terminating
                || pass.snapshot.actuation.deletions.contains_key(&instance.id)
        });
        let (ready, settings) = (node.is_ready(pass.settings), pass.settings);
        let (pods, load) = pass.snapshot.pods.with_load(node.name(), pass);
        let ignore_daemons = member.is_some_and(|member| member.ignore_daemons);
        Self {
            node,
            member: member.map(|member| (member.group, member.instance)),
            ready,
            leaving,
            pods,
            settings,
            guests: Vec::new(),
            utilization: load.share_of(&node.shape.allocatable, ignore_daemons, settings),
            open: ready && !marked && !leaving,
            occupied: load.occupied,
            was_unneeded: criteria.unneeded_since.contains_key(node.name()),
            rank: None,
        }
    }

    /// The pods that really run here, except finished and expendable ones.
    pub(crate) fn residents(&self) -> impl Iterator<Item = &'a Pod> + use<'a> {
        let settings = self.settings;
        self.pods.iter().filter(move |pod| pod.resides(settings))
    }

    /// Whether it has the mark of a removal that nothing is known to be carrying out.
    pub(crate) fn is_abandoned(&self) -> bool {
        !self.leaving && self.node.shape.has_taint(HARD_TAINT)
    }

    /// Orders nodes from empty to full. The bits of a non-negative float sort as it does.
    pub(crate) fn load_rank(&self) -> (bool, u64) {
        (self.occupied, self.utilization.to_bits())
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

/// The instance behind a node.
#[derive(Clone, Copy)]
struct Member<'a> {
    group: &'a Group,
    instance: &'a Instance,
    ignore_daemons: bool,
}

type Rosters<'a> = FxHashMap<&'a str, Vec<Option<usize>>>;

/// Each node's instance, and each instance's node.
fn join_instances(pass: Pass<'_>) -> (Vec<Option<Member<'_>>>, Rosters<'_>) {
    let Snapshot { nodes, groups, .. } = pass.snapshot;
    let mut claims = FxHashMap::with_capacity_and_hasher(nodes.len(), FxBuildHasher);
    for (index, node) in nodes.iter().enumerate() {
        if let Some(id) = node.instance.as_deref() {
            claims.entry(id).and_modify(|claim| *claim = (index, false)).or_insert((index, true));
        }
    }
    let mut members = vec![None; nodes.len()];
    let rosters = groups.iter().map(|group| {
        let ignore_daemons = group.ignores_daemon_utilization(pass.settings);
        let roster = group.instances.iter().map(|instance| {
            let &(index, is_sole) = claims.get(&*instance.id)?;
            // Removing one of two nodes that claim an instance would end the other's pods undrained.
            members[index] = is_sole.then_some(Member { group, instance, ignore_daemons });
            Some(index)
        });
        (&*group.name, roster.collect())
    });
    let rosters = rosters.collect();
    (members, rosters)
}
