//! The loop: observe, decide, act, report.

use std::sync::Arc;
use std::time::Duration;

use scaleproof_planner::{ActuationStatus, Group, GroupOperation, Memory, Outcome, Plan, Snapshot};
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{debug, info, warn};

use crate::actuate::{Actuator, Context, Guards};
use crate::aws::{Cloud, CloudError};
use crate::clock::Clock;
use crate::observe::{ClusterCache, Inventory, Stale};
use crate::outlook::Outlook;
use crate::report::{Events, Monitor, Scan, StatusMap};
use crate::{Decide, Inputs, Ledger, Options};

/// A burst of pending pods is taken to be over after this long without another. It stands for the
/// scheduler's pace, so it does not shrink with the scan interval.
const END_OF_BURST: Duration = Duration::from_millis(50);
/// Half of the thirty seconds that a pod gets to stop by default.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(15);

pub(crate) struct Scanner {
    context: Arc<Context>,
    inventory: Inventory,
    memory: Memory,
    actuator: Actuator,
    status: StatusMap,
    /// Whether the last plan found nothing to do, and nothing under way.
    was_at_rest: bool,
    /// What a dry run last said that it would do.
    intentions: Vec<String>,
    _followers: JoinSet<()>,
}

/// Why a loop decided nothing.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Skip {
    #[error(transparent)]
    Stale(#[from] Stale),
    #[error("cannot describe the groups: {0}")]
    Cloud(#[from] CloudError),
}

impl Scanner {
    pub(crate) fn start(
        options: Options,
        kube: kube::Client,
        cloud: Cloud,
        clock: Clock,
        monitor: Arc<Monitor>,
        stopping: CancellationToken,
    ) -> Self {
        monitor.begin();
        let (settings, cloud, mut followers) =
            (options.settings(), Arc::new(cloud), JoinSet::new());
        let cluster = ClusterCache::start(&kube, &options, &settings, &mut followers);
        let guards = Guards::new(&kube, &options.namespace);
        followers.spawn(guards.clone().restore(settings.scan_interval));
        let status = StatusMap::start(&kube, &options, clock.now());
        let events = Events::start(&kube, &options, clock, status.reference(), &mut followers);
        let inventory = Inventory::new(cloud.clone(), &settings);
        let context = Arc::new(Context {
            kube,
            cloud,
            cluster,
            guards,
            ledger: Ledger::default(),
            events,
            monitor,
            clock,
            options,
            settings,
            stopping,
        });
        Self {
            actuator: Actuator::new(context.clone()),
            context,
            inventory,
            memory: Memory::default(),
            status,
            was_at_rest: false,
            intentions: Vec::new(),
            _followers: followers,
        }
    }

    /// Scans until told to stop. Returns whether nothing is left in flight.
    pub(crate) async fn run(mut self, mut decider: impl Decide) -> bool {
        let stopping = self.context.stopping.clone();
        stopping.run_until_cancelled(self.keep_scanning(&mut decider)).await;
        info!("shutting down");
        let shutdown = async {
            self.actuator.finish().await;
            self.status.withdraw().await;
        };
        timeout(LONGEST_SHUTDOWN, shutdown).await.is_ok()
    }

    async fn keep_scanning(&mut self, decider: &mut impl Decide) {
        let context = self.context.clone();
        context.cluster.filled().await;
        info!("the caches are full");
        let mut scans = tokio::time::interval(context.settings.scan_interval);
        scans.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut earliest = Instant::now();
        loop {
            tokio::select! {
                biased;
                _ = scans.tick() => {}
                () = burst(&context, earliest), if context.options.frequent_loops_enabled => {
                    earliest = Instant::now() + context.settings.scan_interval / 10;
                    scans.reset();
                }
            }
            let began = std::time::Instant::now();
            let scan = self.scan(decider).await;
            if let Err(skip) = &scan {
                warn!("skipping this scan: {skip}");
            }
            let missing = context.missing_permissions();
            context.events.record_missing(&missing);
            self.status.publish(&scan, &missing, context.clock.now());
            context.monitor.end_scan(scan, missing, began.elapsed(), context.clock.now());
        }
    }

    async fn scan(&mut self, decider: &mut impl Decide) -> Result<Arc<Scan>, Skip> {
        let Context { cluster, ledger, settings, monitor, options, .. } = &*self.context.clone();
        let mut stopwatch = monitor.metrics.stopwatch();
        // Before the sizes, so that a deletion that ends in between is in at least one of the two.
        let actuation = ledger.status();
        let is_at_rest = std::mem::take(&mut self.was_at_rest) && !cluster.has_unbound_pod();
        let groups = self.inventory.groups(is_at_rest).await?;
        stopwatch.lap("cloudProviderRefresh");
        let snapshot = Snapshot {
            actuation,
            creatable: self.inventory.creatable(),
            guarded: self.context.guards.by_group(),
            ..cluster.snapshot(groups)?
        };
        for (outcome, at) in ledger.take_outcomes() {
            self.memory.record(outcome, at, settings);
        }
        let (memory, now) = (&mut self.memory, self.context.clock.now());
        let on_phase = &mut |phase: scaleproof_planner::Phase| stopwatch.lap(phase.into());
        let mut inputs = Inputs { snapshot, memory, settings, now, ledger, on_phase };
        let plan = decider.decide(&mut inputs);
        let snapshot = inputs.snapshot;
        self.was_at_rest = is_restful(&plan, &snapshot);
        debug!(nodes = snapshot.nodes.len(), waiting = plan.waiting.len(), "planned");

        let outlook = (options.dry_run || options.serve_plan)
            .then(|| Outlook::new(&plan, &snapshot, &self.memory, now));
        match &outlook {
            Some(outlook) if options.dry_run => self.pretend(&plan, outlook),
            _ => {
                self.context.events.record_plan(&plan, &snapshot);
                monitor.metrics.count_plan(&plan);
                self.actuator.start(&plan, &snapshot, self.inventory.placement());
            }
        }
        let scan = Scan::new(plan, outlook, snapshot);
        cluster.sweep();
        Ok(Arc::new(scan))
    }

    /// Logs each intention as it arises, and keeps the cooldown that a scale-up would start.
    fn pretend(&mut self, plan: &Plan, outlook: &Outlook) {
        let mut intentions = outlook.intentions();
        intentions.sort();
        for new in intentions.iter().filter(|each| self.intentions.binary_search(each).is_err()) {
            info!("would {new}");
        }
        self.intentions = intentions;
        for scale_up in &plan.scale_ups {
            let grew = Outcome::Grew(scale_up.group.clone());
            self.memory.record(grew, self.context.clock.now(), &self.context.settings);
        }
    }
}

/// Whether every group is whole and all of its instances are ready nodes that are needed. Nothing
/// can be removed by the plan after such a one, since a node has to be unneeded in two.
fn is_restful(plan: &Plan, snapshot: &Snapshot) -> bool {
    let is_settled = |group: &Group| {
        plan.status.groups.get(&group.name).is_some_and(|health| {
            [health.ready, group.instances.len(), group.live() as usize]
                == [group.desired as usize; 3]
                && (health.candidates, health.growing) == (0, false)
        })
    };
    snapshot.actuation == ActuationStatus::default()
        && snapshot.guarded.is_empty()
        && snapshot.groups.iter().all(is_settled)
}

/// Returns once pods have been found unschedulable and no more are following, so that one order
/// can serve them all.
async fn burst(context: &Context, earliest: Instant) {
    let (cluster, scan_interval) = (&context.cluster, context.settings.scan_interval);
    cluster.pending_pod().await;
    let rest = async { while timeout(END_OF_BURST, cluster.pending_pod()).await.is_ok() {} };
    timeout(scan_interval / 10, rest).await.ok();
    sleep_until(earliest).await;
    // A group whose last order is still in flight would be passed over for a worse one.
    let is_order = |operation: &GroupOperation| matches!(operation, GroupOperation::Grow(_));
    while context.ledger.status().operations.values().any(is_order) {
        sleep(END_OF_BURST).await;
    }
}
