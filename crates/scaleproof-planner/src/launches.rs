//! Capacity between the order and a ready node: placeholders, and instances that have not joined.

use jiff::Timestamp;
use rustc_hash::{FxBuildHasher, FxHashMap};
use scaleproof_fit::Name;

use crate::cluster::Cluster;
use crate::time::after;
use crate::{GiveUp, Group, Memory, Pass, Plan, Setback, Shortfall, Unjoined};

/// What a group is about to deliver.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Supply {
    /// Nodes that can be expected, and so may absorb pending pods.
    pub(crate) upcoming: u32,
    /// How many of those have joined, and so are among the cluster's nodes already.
    pub(crate) starting: u32,
    /// Whether it has placeholders that cannot be expected.
    pub(crate) undeliverable: bool,
}

/// What has been seen of one group's launches.
#[derive(Debug, Clone, Default)]
pub(crate) struct LaunchHistory {
    /// When it last had no placeholder. Failures before that say nothing of the present ones.
    whole_at: Option<Timestamp>,
    shortfall: Option<OpenShortfall>,
    /// Each live instance with the time since which its node is awaited.
    instances: FxHashMap<Name, Option<Timestamp>>,
}

#[derive(Debug, Clone, Copy)]
struct OpenShortfall {
    since: Timestamp,
    desired: u32,
    verdict: Option<Shortfall>,
}

/// A group's live instances that are not ready nodes yet.
#[derive(Default)]
struct Arrivals {
    joining: u32,
    /// Those of `joining` that have a node.
    starting: u32,
    /// Those that have had no node for too long.
    overdue: Vec<Name>,
    /// Whether a node's time to become ready has just run out.
    never_ready: bool,
}

/// Gives up what will not come, and returns each group's supply in the snapshot's order.
pub(crate) fn review(
    pass: Pass<'_>,
    cluster: &Cluster<'_>,
    memory: &mut Memory,
    plan: &mut Plan,
) -> Vec<Supply> {
    let actuation = &pass.snapshot.actuation;
    let review_group =
        |group: &Group| {
            let history = memory.launches.entry(group.name.clone()).or_default();
            let judged_before = history.shortfall.is_some_and(|s| s.verdict.is_some());
            let verdict = history.judge_placeholders(pass, group);
            let Arrivals { joining, starting, overdue, never_ready } =
                history.follow_instances(pass, group, cluster);
            let setback = match verdict.filter(|_| !judged_before) {
                Some(Shortfall::LaunchFailed) => Some(Setback::LaunchFailed),
                Some(Shortfall::TimedOut) => Some(Setback::TimedOut),
                None => (never_ready || !overdue.is_empty()).then_some(Setback::TimedOut),
            };
            if let Some(setback) = setback {
                memory.backoffs.fail(group.name.clone(), setback, pass.now, pass.settings);
                plan.setbacks.push((group.name.clone(), setback));
            }

            if let Some(reason) = verdict
                && let Some(to) = group.without_placeholders()
                && !actuation.operations.contains_key(&group.name)
            {
                plan.give_ups.push(GiveUp {
                    group: group.name.clone(),
                    from: group.desired,
                    to,
                    reason,
                });
            }
            let surplus = group.surplus(actuation);
            plan.unjoined.extend(overdue.into_iter().zip(0..).map(|(instance, earlier)| {
                Unjoined { group: group.name.clone(), instance, decrement: earlier < surplus }
            }));

            let ordered = group.desired.max(actuation.growing_to(&group.name).unwrap_or(0));
            let expected = if verdict.is_some() { 0 } else { ordered.saturating_sub(group.live()) };
            Supply {
                upcoming: expected.saturating_add(joining),
                starting,
                undeliverable: verdict.is_some(),
            }
        };
    pass.snapshot.groups.iter().map(review_group).collect()
}

impl LaunchHistory {
    /// Whether the instance has launched and its node is still expected to become ready.
    pub(crate) fn awaits(&self, instance: &str) -> bool {
        matches!(self.instances.get(instance), Some(Some(_)))
    }

    /// A verdict stands for as long as the group has placeholders, as it does at its minimum.
    fn judge_placeholders(&mut self, pass: Pass<'_>, group: &Group) -> Option<Shortfall> {
        if group.placeholders() == 0 {
            self.shortfall = None;
            // With an order in flight, the description may be older than that order's failure.
            if pass.snapshot.actuation.growing_to(&group.name).is_none() {
                self.whole_at = Some(pass.now);
            }
            return None;
        }
        let failed = self.launch_failed(pass, group);
        let (since, desired) = (pass.now, group.desired);
        let shortfall =
            self.shortfall.get_or_insert(OpenShortfall { since, desired, verdict: None });
        if desired > shortfall.desired {
            shortfall.since = pass.now;
        }
        shortfall.desired = desired;
        let timed_out = after(shortfall.since, pass.settings.provision_time) < pass.now;
        shortfall.verdict = (shortfall.verdict)
            .or(failed.then_some(Shortfall::LaunchFailed))
            .or(timed_out.then_some(Shortfall::TimedOut));
        shortfall.verdict
    }

    fn launch_failed(&self, pass: Pass<'_>, group: &Group) -> bool {
        let latest =
            |failed| group.launches.iter().filter(|l| l.failed == failed).map(|l| l.started).max();
        latest(true).is_some_and(|failure| match self.whole_at {
            // The cloud reports whole milliseconds.
            Some(whole_at) => failure.as_millisecond() >= whole_at.as_millisecond(),
            None => {
                pass.now <= after(failure, pass.settings.provision_time)
                    && latest(false).is_none_or(|success| success <= failure)
            }
        })
    }

    fn follow_instances(
        &mut self,
        pass: Pass<'_>,
        group: &Group,
        cluster: &Cluster<'_>,
    ) -> Arrivals {
        let fresh = FxHashMap::with_capacity_and_hasher(group.instances.len(), FxBuildHasher);
        let before = std::mem::replace(&mut self.instances, fresh);
        let mut arrivals = Arrivals::default();
        let in_time = |since: &Timestamp| pass.now <= after(*since, pass.settings.provision_time);
        for (instance, site) in cluster.roster(group).filter(|(each, _)| each.state.is_live()) {
            let site = site.map(|index| &cluster.sites[index]);
            let known = site
                .is_none_or(|site| !site.ready)
                .then(|| before.get(&instance.id).copied())
                .flatten();
            let awaited = match site {
                Some(site) if site.ready => None,
                // Past its time, a node that never became ready is an unready node like any other.
                Some(site) => {
                    let starting = pass.now <= after(site.node.created, pass.settings.startup_time);
                    let since = known.unwrap_or(Some(site.node.created));
                    let awaited = since.filter(|since| starting && in_time(since));
                    arrivals.never_ready |= known.flatten().is_some() && awaited.is_none();
                    awaited
                }
                None => known.flatten().or(Some(pass.now)),
            };
            self.instances.insert(instance.id.clone(), awaited);
            match awaited {
                _ if pass.snapshot.actuation.deletions.contains_key(&instance.id) => {}
                Some(since) if in_time(&since) => {
                    arrivals.joining += 1;
                    arrivals.starting += u32::from(site.is_some());
                }
                Some(_) => arrivals.overdue.push(instance.id.clone()),
                None => {}
            }
        }
        arrivals
    }
}
