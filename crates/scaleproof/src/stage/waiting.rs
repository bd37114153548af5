//! Letting time pass, with the invariants watching.
//!
//! A wait is measured in time and in the subject's own loops. A busy machine makes the loops
//! late, and so makes the wait longer instead of making the subject look idle. Nor does
//! the time count in which a real cluster or an emulator keeps things waiting.

use std::future::pending;
use std::time::Duration;

use super::Stage;
use crate::judge::Judge;
use crate::profile::Lag;
use crate::timing::roughly;
use crate::verdict::{Outcome, Verdict};

/// A loop that is under way may have read the world already, so it takes two to be sure of one.
const LOOPS_TO_NOTICE: usize = 2;
const LOOPS_TO_ACT: usize = 3;
const LONGEST_LAG: Duration = Duration::from_secs(300);
const LAG_POLL: Duration = Duration::from_millis(50);

impl Stage {
    /// Reads what is new in the trace.
    pub fn catch_up(&mut self) -> Outcome {
        let checked = self.world.trace(|trace| self.judge.catch_up(trace.entries()));
        let watching = &self.judge.history.life.watching;
        let ready = self
            .ordered_reads
            .extract_if(.., |(_, after)| after.iter().all(|resource| watching.contains(resource)));
        ready.for_each(|(rule, _)| rule.lift());
        checked.map_err(|breach| self.breached(breach))
    }

    /// Gives the subject time to notice the world, then `patience`, then time to act. Returns
    /// whether `done` came true, as soon as it does.
    pub async fn within(
        &mut self,
        patience: Duration,
        mut done: impl FnMut(&Judge) -> bool,
    ) -> Outcome<bool> {
        Ok(self.run_loops(LOOPS_TO_NOTICE, &mut done).await?
            || self.run_patiently(patience, &mut done).await?
            || self.run_loops(LOOPS_TO_ACT, &mut done).await?)
    }

    /// Like [`Stage::within`], and fails the step with what is `observed` if `done` never comes true.
    pub async fn expect(
        &mut self,
        patience: Duration,
        done: impl FnMut(&Judge) -> bool,
        observed: impl FnOnce(&Judge) -> String,
    ) -> Outcome {
        match self.within(patience, done).await? {
            true => Ok(()),
            false => Err(self.unmet(observed(&self.judge))),
        }
    }

    /// Like [`Stage::within`], with fresh patience each time that what is `left` to do shrinks.
    pub async fn while_progressing(
        &mut self,
        patience: Duration,
        left: impl Fn(&Judge) -> usize,
    ) -> Outcome<bool> {
        self.catch_up()?;
        loop {
            let before = left(&self.judge);
            if before == 0 {
                return Ok(true);
            }
            if !self.within(patience, |judge| left(judge) < before).await? {
                return Ok(false);
            }
        }
    }

    /// Watches for something that must not happen, for as long as [`Stage::within`] would wait for it.
    pub async fn watch_for<T>(
        &mut self,
        window: Duration,
        find: impl Fn(&Judge) -> Option<T>,
    ) -> Outcome<Option<T>> {
        let before = self.judge.history.beats;
        let found = self.within(window, |judge| find(judge).is_some()).await?;
        if !found
            && self.subject.profile.heartbeat.is_some()
            && self.judge.history.beats < before + LOOPS_TO_NOTICE
        {
            return Err(Verdict::Inconclusive(
                "the subject completed no loop while it was watched, so its restraint shows nothing".to_owned(),
            ));
        }
        Ok(find(&self.judge))
    }

    /// Lets `wait` pass, and longer only if the subject has not noticed the world by then.
    pub async fn pass(&mut self, wait: Duration) -> Outcome {
        let end = self.now() + wait;
        self.run_loops(LOOPS_TO_NOTICE, |_| false).await?;
        self.run_for(end.saturating_sub(self.now()), |_| false).await.map(drop)
    }

    /// Like [`Stage::run_for`], with the time made up that the backends took.
    async fn run_patiently(
        &mut self,
        patience: Duration,
        mut done: impl FnMut(&Judge) -> bool,
    ) -> Outcome<bool> {
        let (began, lag) = (self.now(), self.world.lag());
        loop {
            let lagged = self.world.lag().saturating_sub(lag);
            if lagged > patience + LONGEST_LAG {
                return Err(Verdict::cannot_stage(format!(
                    "the cluster or the cloud lagged by {}; use fewer --jobs",
                    roughly(lagged)
                )));
            }
            let left = (began + patience + lagged).saturating_sub(self.now());
            if left.is_zero() && !self.world.is_lagging() {
                return Ok(false);
            }
            if self.run_for(left.max(LAG_POLL), &mut done).await? {
                return Ok(true);
            }
        }
    }

    /// Waits for `count` heartbeats, unless the subject has none, has stalled, or may be stuck at the gate.
    async fn run_loops(
        &mut self,
        count: usize,
        mut done: impl FnMut(&Judge) -> bool,
    ) -> Outcome<bool> {
        self.catch_up()?;
        for _ in 0..count {
            let life = &self.judge.history.life;
            let (loops, silent) = (life.loops, self.now().saturating_sub(life.last_beat()));
            if !self.is_running() || self.subject.profile.heartbeat.is_none() {
                break;
            }
            let stall = self.timing.stall().max(if loops == 0 {
                self.timing.lag(Lag::StartUp)
            } else {
                Duration::ZERO
            });
            let over = |judge: &Judge| {
                judge.history.life.loops != loops || judge.history.held_by_scenario()
            };
            self.run_for(stall.saturating_sub(silent), |judge| done(judge) || over(judge)).await?;
        }
        Ok(done(&self.judge))
    }

    /// Lets the world run until `done` is true, or for `limit`. Returns `done`.
    pub async fn run_for(
        &mut self,
        limit: Duration,
        mut done: impl FnMut(&Judge) -> bool,
    ) -> Outcome<bool> {
        let (world, end) = (self.world.clone(), self.now() + limit);
        let clock = world.clock();
        loop {
            let changed = world.changed();
            self.catch_up()?;
            if done(&self.judge) {
                return Ok(true);
            }
            if self.now() >= end {
                return Ok(false);
            }
            let exited = async {
                match &mut self.running {
                    Some(running) => running.exited().await,
                    None => pending().await,
                }
            };
            tokio::select! {
                biased;
                exit = exited => self.after_exit(exit).await?,
                () = changed => {}
                () = clock.sleep_until(end) => {}
            }
        }
    }
}
