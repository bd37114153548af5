//! The way that every AWS call takes: at a bounded rate, after any backoff, and through the fence.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until, timeout};

use super::{Action, CloudError, READ_TIMEOUT};
use crate::fence::Fence;
use crate::{Options, backoff};

const READ_ATTEMPTS: u32 = 3;

pub(crate) struct Pacer {
    fence: Fence,
    scan_interval: Duration,
    /// The time that one call uses up.
    gap: Duration,
    /// Long, because a write that lands after it was given up for lost is not accounted for.
    write_timeout: Duration,
    state: Mutex<State>,
}

struct State {
    /// When the calls so far will have been paid for.
    paid_at: Instant,
    /// The actions whose last calls were throttled or lost: how many in a row, and the next try.
    troubled: BTreeMap<Action, (u32, Instant)>,
    /// The actions whose last call was denied.
    denied: BTreeSet<Action>,
}

impl Pacer {
    pub(super) fn new(options: &Options, fence: Fence) -> Self {
        let scan_interval = options.scan_interval;
        let (troubled, denied) = Default::default();
        Self {
            fence,
            scan_interval,
            gap: scan_interval / options.aws_calls_per_scan.get(),
            write_timeout: READ_TIMEOUT.max(options.max_node_provision_time),
            state: Mutex::new(State { paid_at: Instant::now(), troubled, denied }),
        }
    }

    pub(super) async fn read<T, E: Into<CloudError>, F: Future<Output = Result<T, E>>>(
        &self,
        action: Action,
        call: impl Fn() -> F,
    ) -> Result<T, CloudError> {
        let mut attempt = 1;
        loop {
            self.take_turn(action).await;
            let began = Instant::now();
            match self.send(action, READ_TIMEOUT, call()).await {
                // After a timeout, the next scan is long due.
                Err(error)
                    if error.is_transient()
                        && attempt < READ_ATTEMPTS
                        && began.elapsed() < READ_TIMEOUT =>
                {
                    attempt += 1
                }
                result => return result,
            }
        }
    }

    pub(super) async fn write<T, E: Into<CloudError>>(
        &self,
        action: Action,
        call: impl Future<Output = Result<T, E>>,
    ) -> Result<T, CloudError> {
        self.take_turn(action).await;
        self.write_now(action, call).await
    }

    /// For a write that rests on a fresh read, whose caller took its turn before that read.
    pub(super) async fn write_now<T, E: Into<CloudError>>(
        &self,
        action: Action,
        call: impl Future<Output = Result<T, E>>,
    ) -> Result<T, CloudError> {
        self.fence.check()?;
        self.send(action, self.write_timeout, call).await
    }

    /// Waits out the action's backoff, and then for room under the rate.
    pub(crate) async fn take_turn(&self, action: Action) {
        let rested = self.state.lock().troubled.get(&action).map(|(_, next_try)| *next_try);
        wait_until(rested).await;
        let turn = {
            let mut state = self.state.lock();
            state.paid_at = state.paid_at.max(Instant::now()) + self.gap;
            state.paid_at.checked_sub(self.scan_interval)
        };
        wait_until(turn).await;
    }

    pub(crate) fn missing_permissions(&self) -> Vec<String> {
        self.state.lock().denied.iter().map(|action| action.lack()).collect()
    }

    async fn send<T, E: Into<CloudError>>(
        &self,
        action: Action,
        limit: Duration,
        call: impl Future<Output = Result<T, E>>,
    ) -> Result<T, CloudError> {
        // The SDK's futures are very large.
        let reply = timeout(limit, Box::pin(call)).await.map_err(CloudError::uncertain);
        let result = reply.and_then(|reply| reply.map_err(Into::into));
        let (mut state, now) = (self.state.lock(), Instant::now());
        let failures =
            state.troubled.remove(&action).map_or(1, |(count, _)| count.saturating_add(1));
        match &result {
            Err(error) if error.is_transient() => {
                let next_try = now + backoff::pause(failures, self.scan_interval);
                state.troubled.insert(action, (failures, next_try));
            }
            Err(CloudError::Denied(_)) => drop(state.denied.insert(action)),
            _ => drop(state.denied.remove(&action)),
        }
        result
    }
}

async fn wait_until(time: Option<Instant>) {
    if let Some(time) = time.filter(|time| *time > Instant::now()) {
        sleep_until(time).await;
    }
}
