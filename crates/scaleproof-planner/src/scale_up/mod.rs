//! Finding nodes for pending pods: existing ones, upcoming ones, new ones, then new groups.

mod bins;
mod offer;
mod pending;
mod template;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use scaleproof_fit::{Name, Resources};

use self::bins::Bins;
use self::offer::{Offer, Source};
pub(crate) use self::template::Sample;
use self::template::Template;
use crate::backoff::Backoffs;
use crate::cluster::Cluster;
use crate::launches::Supply;
use crate::{
    Group, GroupCreation, Memory, Pass, Plan, Pod, Refusal, ScaleUp, Sizing, Wait, owned_groups,
};

pub(crate) fn decide<'a>(
    pass: Pass<'a>,
    cluster: &mut Cluster<'a>,
    supply: &[Supply],
    memory: &mut Memory,
    plan: &mut Plan,
) {
    let pods = pending::place_on_existing_nodes(cluster, plan);
    let blueprints = owned_groups::blueprints(pass);
    let creating = |group: &Group| Supply {
        upcoming: pass.snapshot.actuation.growing_to(&group.name).unwrap_or(0),
        undeliverable: false,
    };
    let mut sources: Vec<_> = (pass.snapshot.groups.iter().zip(supply.iter().copied()))
        .chain(blueprints.iter().map(|group| (group, creating(group))))
        .map(|(group, supply)| Source {
            group,
            template: Template::of(pass, group, cluster, &mut memory.samples),
            supply,
            ordered: 0,
        })
        .collect();

    let mut search = Search {
        pass,
        backoffs: &memory.backoffs,
        total: cluster.capacity(),
        pods,
        promises: BTreeMap::new(),
        plan,
    };
    search.absorb_in_upcoming(&sources, &memory.promises);
    let (existing, creatable) = sources.split_at_mut(pass.snapshot.groups.len());
    search.grow(existing);
    search.create(existing, creatable);
    search.explain_the_rest(&sources);
    memory.promises = search.promises;
}

struct Search<'a> {
    pass: Pass<'a>,
    backoffs: &'a Backoffs,
    /// The cluster's capacity, with every node expected or ordered so far.
    total: Resources,
    /// The pods that still have no node to wait for.
    pods: Vec<&'a Pod>,
    promises: BTreeMap<Name, Name>,
    plan: &'a mut Plan,
}

impl<'a> Search<'a> {
    /// Pods go first to the group that was grown for them. Packed afresh, they could take each
    /// other's places and leave some over, which would order the same capacity twice.
    fn absorb_in_upcoming(&mut self, sources: &[Source<'_>], promised: &BTreeMap<Name, Name>) {
        let mut upcoming = Vec::new();
        for source in sources.iter().filter(|source| source.supply.upcoming > 0) {
            source.add_capacity(source.supply.upcoming, &mut self.total);
            if let Some(template) = &source.template {
                upcoming.push((&source.group.name, Bins::new(template, source.supply.upcoming)));
            }
        }
        for promised_only in [true, false] {
            for (group, bins) in &mut upcoming {
                let pods = self
                    .pods
                    .iter()
                    .filter(|pod| !promised_only || promised.get(&pod.id) == Some(*group));
                let packed = bins.fill(pods.copied());
                self.promise(&packed, group, Wait::UpcomingNode);
            }
        }
    }

    fn grow(&mut self, sources: &mut [Source<'_>]) {
        while let Some((source, offer)) = self.order_least_wasteful(sources, &self.pods.clone()) {
            self.plan.scale_ups.push(ScaleUp {
                group: source.group.name.clone(),
                from: source.group.desired,
                to: source.size(),
                pods: offer.pods.len(),
            });
        }
    }

    /// A pod that an existing group could fit waits for that group, even a full or failing one.
    fn create(&mut self, existing: &[Source<'_>], creatable: &mut [Source<'_>]) {
        let could_fit = |source: &Source<'_>, pod: &Pod| match &source.template {
            _ if source.group.being_deleted => false,
            Some(template) => template.fits(&pod.shape).is_ok(),
            None => source.group.sizing == Sizing::Awaited,
        };
        while !creatable.is_empty() {
            let mut misfits = self.pods.clone();
            misfits.retain(|pod| !existing.iter().any(|source| could_fit(source, pod)));
            let Some((source, offer)) = self.order_least_wasteful(creatable, &misfits) else {
                return;
            };
            if let Sizing::Known(machine) = &source.group.sizing {
                self.plan.group_creations.push(GroupCreation {
                    group: source.group.name.clone(),
                    instance_type: machine.instance_type.clone(),
                    desired: offer.nodes,
                    max: source.group.max,
                    pods: offer.pods.len(),
                });
            }
        }
    }

    /// Takes the best offer for `pods` from the sources that this plan has not ordered from.
    fn order_least_wasteful<'s, 'g>(
        &mut self,
        sources: &'s mut [Source<'g>],
        pods: &[&'a Pod],
    ) -> Option<(&'s Source<'g>, Offer<'a>)> {
        if pods.is_empty() {
            return None;
        }
        let (source, offer) = (sources.iter_mut().filter(|source| source.ordered == 0))
            .filter_map(|source| {
                let room = source.room(self.pass, self.backoffs, &self.total).ok()?;
                source.offer(room, pods).map(|offer| (source, offer))
            })
            .min_by(|(_, a), (_, b)| {
                a.waste.total_cmp(&b.waste).then(b.pods.len().cmp(&a.pods.len()))
            })?;
        source.ordered = offer.nodes;
        source.add_capacity(offer.nodes, &mut self.total);
        self.promise(&offer.pods, &source.group.name, Wait::ScaleUp);
        Some((source, offer))
    }

    fn promise(&mut self, pods: &[&Pod], group: &Name, wait: fn(Name) -> Wait) {
        for pod in pods {
            self.plan.waiting.insert(pod.id.clone(), wait(group.clone()));
            self.promises.insert(pod.id.clone(), group.clone());
        }
        self.pods.retain(|pod| !self.promises.contains_key(&pod.id));
    }

    fn explain_the_rest(&mut self, sources: &[Source<'_>]) {
        let mut by_shape = FxHashMap::default();
        for pod in &self.pods {
            let refusal = |source: &Source<'_>| {
                let misfit = source.template.as_ref().and_then(|t| t.fits(&pod.shape).err());
                let no_room = || source.room(self.pass, self.backoffs, &self.total).err();
                Some((source.group.name.clone(), misfit.map(Refusal::Misfit).or_else(no_room)?))
            };
            let refusals = (by_shape.entry(Arc::as_ptr(&pod.shape)))
                .or_insert_with(|| Arc::new(sources.iter().filter_map(refusal).collect()));
            self.plan.waiting.insert(pod.id.clone(), Wait::NoGroup(Arc::clone(refusals)));
        }
    }
}
