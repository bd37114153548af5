//! Carrying out a plan. Every action is entered in the ledger and then runs as a task of its own,
//! so that none can hold up the loop or another.

mod drain;
mod failure;
mod give_up;
mod grow;
mod guards;
mod ledger;
mod removal;
mod taints;

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::{StreamExt, stream};
use scaleproof_fit::Name;
use scaleproof_planner::{
    Deletion, GroupOperation, Marks, Outcome, Plan, Removal, Settings, Snapshot, Unjoined,
    UnneededCount,
};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::{debug, error, info, warn};

use self::failure::Failure;
pub(crate) use self::guards::Guards;
pub use self::ledger::Ledger;
use crate::Options;
use crate::aws::{Cloud, Placement};
use crate::clock::Clock;
use crate::observe::ClusterCache;
use crate::report::{About, Events, Monitor};

/// The most calls that one action has in flight.
const CONCURRENT_CALLS: usize = 32;

/// What the loop and every action share.
pub(crate) struct Context {
    pub(crate) kube: kube::Client,
    pub(crate) cloud: Arc<Cloud>,
    pub(crate) cluster: ClusterCache,
    pub(crate) guards: Guards,
    pub(crate) ledger: Ledger,
    pub(crate) events: Events,
    pub(crate) monitor: Arc<Monitor>,
    pub(crate) clock: Clock,
    pub(crate) options: Options,
    pub(crate) settings: Settings,
    /// Cancelled when the autoscaler is to shut down.
    pub(crate) stopping: CancellationToken,
}

impl Context {
    /// The permissions that have been found lacking, each with what follows from that.
    pub(crate) fn missing_permissions(&self) -> Vec<String> {
        self.cloud.pacer.missing_permissions().into_iter().chain(self.guards.lack()).collect()
    }

    fn report(&self, outcome: Outcome) {
        self.ledger.report(outcome, self.clock.now());
    }
}

/// Owns the actions in flight. Dropping it stops them.
pub(crate) struct Actuator {
    context: Arc<Context>,
    tasks: JoinSet<()>,
    unneeded: UnneededCount,
}

impl Actuator {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        Self { context, tasks: JoinSet::new(), unneeded: UnneededCount::default() }
    }

    /// Starts all of the plan's actions. `placement` is for new groups, unless a flag says where.
    pub(crate) fn start(
        &mut self,
        plan: &Plan,
        snapshot: &Snapshot,
        placement: Option<&Placement>,
    ) {
        while let Some(ended) = self.tasks.try_join_next() {
            if let Err(error) = ended {
                error!(%error, "an action ended abnormally");
            }
        }
        if std::mem::replace(&mut self.unneeded, plan.unneeded) != plan.unneeded {
            info!(
                ordinary = plan.unneeded.ordinary,
                atomic = plan.unneeded.atomic,
                "unneeded nodes"
            );
        }
        self.change_groups(plan, snapshot, placement);
        self.terminate_unjoined(plan.unjoined.clone());
        plan.removals.iter().cloned().for_each(|removal| self.remove(removal));
        self.change_marks(plan.marks.clone(), snapshot);
    }

    /// Waits for the actions in flight. Once the context is stopping, removals undo themselves.
    pub(crate) async fn finish(&mut self) {
        while self.tasks.join_next().await.is_some() {}
    }

    fn change_groups(&mut self, plan: &Plan, snapshot: &Snapshot, placement: Option<&Placement>) {
        let ledger = self.context.ledger.clone();
        for group in plan.group_deletions.clone() {
            info!(%group, "deleting an empty group");
            let claim = ledger.claim_group(&group, GroupOperation::Delete);
            self.spawn(format!("delete the group {group}"), claim, |context| async move {
                Ok(context.cloud.delete_group(&group).await?)
            });
        }
        for planned in plan.scale_ups.clone() {
            info!(group = %planned.group, planned.from, planned.to, planned.pods, "scaling up");
            let claim = ledger.claim_group(&planned.group, GroupOperation::Grow(planned.to));
            self.spawn(format!("scale up {}", planned.group), claim, |context| async move {
                grow::scale_up(&context, &planned).await
            });
        }
        for planned in plan.group_creations.clone() {
            info!(group = %planned.group, planned.desired, planned.pods, "creating a group");
            let claim = ledger.claim_group(&planned.group, GroupOperation::Grow(planned.desired));
            let placement = placement.cloned();
            self.spawn(
                format!("create the group {}", planned.group),
                claim,
                |context| async move { grow::create(&context, &planned, placement).await },
            );
        }
        for planned in plan.give_ups.clone() {
            let claim = ledger.claim_group(&planned.group, GroupOperation::GiveUp);
            self.spawn(
                format!("give up the placeholders of {}", planned.group),
                claim,
                |context| async move { give_up::give_up(&context, &planned).await },
            );
        }
        for lift in plan.protection_lifts.clone() {
            info!(group = %lift.group, instances = lift.instances.len(), "lifting scale-in protection");
            let claim = ledger.claim_group(&lift.group, GroupOperation::LiftProtection);
            let recorded = snapshot.guarded.get(&lift.group).cloned().unwrap_or_default();
            self.spawn(
                format!("lift scale-in protection in {}", lift.group),
                claim,
                |context| async move { give_up::lift_protection(&context, &lift, &recorded).await },
            );
        }
    }

    fn terminate_unjoined(&mut self, instances: Vec<Unjoined>) {
        let deletion = Deletion { drains: false, limited: false };
        let claim = |unjoined: Unjoined| {
            let claim = self.context.ledger.claim_deletion(&unjoined.instance, deletion);
            (unjoined, claim)
        };
        let claimed: Vec<_> = instances.into_iter().map(claim).collect();
        if !claimed.is_empty() {
            self.spawn(
                "terminate an instance that never joined".to_owned(),
                (),
                |context| async move { removal::terminate_unjoined(&context, claimed).await },
            );
        }
    }

    fn remove(&mut self, removal: Removal) {
        let subject = match removal.nodes.as_slice() {
            [only] => format!("the node {} of {}", only.node, removal.group),
            all => format!("all {} nodes of {}", all.len(), removal.group),
        };
        let deletion = Deletion { drains: removal.drains(), limited: !removal.atomic };
        info!(drains = deletion.drains, "removing {subject}");
        let claims: Vec<_> = removal
            .nodes
            .iter()
            .map(|node| self.context.ledger.claim_deletion(&node.instance, deletion))
            .collect();
        self.spawn(format!("remove {subject}"), claims, |context| async move {
            removal::remove(&context, &removal).await
        });
    }

    fn change_marks(&mut self, marks: Marks, snapshot: &Snapshot) {
        let ledger = self.context.ledger.clone();
        let Marks { lift_hard, lift_soft, add_soft } = marks;
        if !lift_hard.is_empty() {
            info!(nodes = ?lift_hard, "lifting the taints of abandoned removals");
            let claimed: Vec<_> =
                lift_hard.into_iter().map(|node| (ledger.claim_unmarking(&node), node)).collect();
            self.spawn("lift an abandoned taint".to_owned(), (), |context| async move {
                let context = &*context;
                let lifts = claimed.into_iter().map(|(claim, node)| async move {
                    let _claim = claim;
                    taints::unmark(context, &node).await?;
                    let message = "the taint of an abandoned removal was lifted";
                    context.events.normal(About::Node(node), "ClusterAutoscalerCleanup", message);
                    Ok(())
                });
                concurrently(lifts.collect()).await.into_iter().collect()
            });
        }

        let present: BTreeSet<&Name> = snapshot.nodes.iter().map(|node| node.name()).collect();
        let gone = snapshot.actuation.soft_marked.iter().filter(|node| !present.contains(node));
        gone.for_each(|node| ledger.forget_soft_mark(node));
        if !(lift_soft.is_empty() && add_soft.is_empty())
            && let Some(claim) = ledger.claim_soft_marking(&add_soft)
        {
            self.spawn("update the soft taints".to_owned(), claim, |context| async move {
                taints::move_soft_marks(&context, &lift_soft, &add_soft).await
            });
        }
    }

    /// Runs an action and holds `claims` until it ends. A failure is logged and goes no further.
    fn spawn<A>(
        &mut self,
        purpose: String,
        claims: impl Send + 'static,
        action: impl FnOnce(Arc<Context>) -> A,
    ) where
        A: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        let action = action(self.context.clone());
        let monitor = self.context.monitor.clone();
        self.tasks.spawn(async move {
            match action.await {
                Ok(()) => {}
                Err(failure @ Failure::Unprotectable) => debug!("did not {purpose}: {failure}"),
                Err(failure) => {
                    warn!("did not {purpose}: {failure}");
                    failure
                        .error_type()
                        .into_iter()
                        .for_each(|kind| monitor.metrics.count_error(kind));
                }
            }
            drop(claims);
        });
    }
}

/// Runs the calls a bounded number at a time, and returns their results in the order given.
async fn concurrently<F: Future>(calls: Vec<F>) -> Vec<F::Output> {
    // Unordered, so that one slow call does not keep the rest from starting.
    let mut numbered = Vec::with_capacity(calls.len());
    for (index, call) in calls.into_iter().enumerate() {
        numbered.push(async move { (index, call.await) });
    }
    let mut results: Vec<_> =
        stream::iter(numbered).buffer_unordered(CONCURRENT_CALLS).collect().await;
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
