//! Starting, killing and restarting the subject.

use std::sync::LazyLock;
use std::thread::available_parallelism;
use std::time::Duration;

use scaleproof_world::gate::{Effect, Times};
use scaleproof_world::trace::{Call, Event, Life, Verb};
use tokio::sync::Semaphore;

use super::{LOG_LINES_QUOTED, Stage};
use crate::judge::Judge;
use crate::log::Log;
use crate::profile::Lag;
use crate::settings::{Assignment, Policy, Timer};
use crate::subject::Exit;
use crate::timing::{ClockKind, roughly};
use crate::verdict::{Outcome, Verdict};

/// A third of the five minutes for which AWS takes a signature, at the default scan interval.
const SCANS_OF_LAG: u32 = 10;

/// Starting is the one thing that costs a subject real cpu. Dozens at once would starve those under way.
static STARTING: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(available_parallelism().map_or(1, usize::from)));

/// How a subject with a `read-order` got its first look at the cluster. At a compressed scan
/// interval, a busy machine can make it loop on caches that in production would have been full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StartUp {
    #[default]
    Prompt,
    /// Its reads took so long that a loop may have begun before they ended.
    Slow,
    /// It is known to have.
    Blind,
}

/// The worst of a subject's starts in one scenario.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Starts {
    pub any: StartUp,
    /// After a crash, what a subject fails to see may be what it would have got wrong.
    pub again: StartUp,
}

impl Stage {
    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// A subject guards for a time against the calls of its last life. While a real backend lags,
    /// the gate may hold such a call for longer than AWS would take it, so that restart is slow too.
    pub fn starts(&self) -> Starts {
        let lagged = self.lag_at_restart.map(|before| self.world.lag().saturating_sub(before));
        let is_slow = lagged > Some(self.timing.timer(Timer::ScanInterval) * SCANS_OF_LAG);
        let lag = if is_slow { StartUp::Slow } else { StartUp::Prompt };
        Starts { any: self.starts.any.max(lag), ..self.starts }
    }

    /// Starts the subject, and waits until it is at work.
    pub async fn start(&mut self) -> Outcome {
        self.start_reading().await?;
        // A subject that runs but cannot finish a loop in this world is for the steps to judge.
        self.pass(Duration::ZERO).await
    }

    /// The id of the subject's process, if it is one.
    pub fn process_id(&self) -> Option<u32> {
        self.running.as_ref()?.process_id()
    }

    /// Starts the subject, and waits only until it has begun to read the cluster.
    pub async fn start_reading(&mut self) -> Outcome {
        if self.is_running() {
            return Err(Verdict::cannot_stage("the autoscaler is running already"));
        }
        self.subject.profile.check_relations(&self.timing).map_err(Verdict::cannot_stage)?;
        if let Some(tags) = self.flags.discovery.clone() {
            self.assign(Assignment::Policy(Policy::DiscoveryTags, tags))?;
            self.configured_groups.clear();
        }
        let is_restart = self.judge.history.life.calls > 0;
        if is_restart {
            self.lag_at_restart.get_or_insert(self.world.lag());
        }
        let turn = match self.timing.clock {
            // A restart does not queue, since its world is under way.
            ClockKind::Wall if !is_restart => STARTING.acquire().await.ok(),
            _ => None,
        };
        self.launch().await?;

        let order = &self.subject.profile.read_order;
        let awaited: Vec<String> = order.values().flatten().chain(order.keys()).cloned().collect();
        let unwatched = |judge: &Judge| {
            awaited.iter().find(|resource| !judge.history.life.watching.contains(*resource))
        };
        // A call that the scenario holds can keep a subject from getting any further.
        let reading = |judge: &Judge| {
            (judge.history.life.calls > 0 && unwatched(judge).is_none())
                || judge.history.held_by_scenario()
        };
        let patience = self.timing.lag(Lag::StartUp);
        if !self.run_for(patience, reading).await? {
            let missing = match unwatched(&self.judge).filter(|_| self.judge.history.life.calls > 0)
            {
                Some(resource) => {
                    format!("did not watch {resource}, as its profile's read-order says it does,")
                }
                None => "made no call".to_owned(),
            };
            return Err(self.did_not_start(format!(
                "the subject {missing} within {} of its start",
                roughly(patience)
            )));
        }
        drop(turn);
        let life = &self.judge.history.life;
        if let Some((began, loops)) = life.first_read.filter(|_| !awaited.is_empty()) {
            let slow =
                self.now().saturating_sub(began) * 2 > self.timing.timer(Timer::ScanInterval);
            let start_up = match (slow, life.loops > loops + 1) {
                (true, true) => StartUp::Blind,
                (true, false) => StartUp::Slow,
                (false, _) => StartUp::Prompt,
            };
            self.starts.any = self.starts.any.max(start_up);
            if is_restart {
                self.starts.again = self.starts.again.max(start_up);
            }
        }
        Ok(())
    }

    /// In a world with nothing wrong, a missing heartbeat is a mistake in the profile.
    pub fn check_heartbeat(&self) -> Outcome {
        match &self.subject.profile.heartbeat {
            Some(heartbeat) if self.judge.history.life.loops < 2 => {
                Err(self.did_not_start(format!(
                    "the subject did not repeat the heartbeat that its profile names, `{heartbeat}`; check that --subject names its profile"
                )))
            }
            _ => Ok(()),
        }
    }

    async fn launch(&mut self) -> Outcome {
        self.ordered_reads.drain(..).for_each(|(rule, _)| rule.lift());
        for (resource, after) in self.subject.profile.read_order.clone() {
            let rule = self.gate.add_rule(Effect::HoldRequest, Times::Always, move |call, _| {
                matches!(call, Call::Kubernetes(call) if call.resource == resource && matches!(call.verb, Verb::List | Verb::Watch))
            });
            self.ordered_reads.push((rule, after));
        }
        self.world.record(Event::Subject(Life::Started));
        let started =
            self.subject.start(&self.gate, self.world.clock(), self.values(), &self.log).await;
        self.running = Some(started.map_err(|error| {
            Verdict::Inconclusive(format!("cannot start the subject: {error}"))
        })?);
        Ok(())
    }

    /// Kills the subject, with no chance to clean up.
    pub async fn kill(&mut self) {
        if let Some(running) = self.running.take() {
            running.kill().await;
            self.world.record(Event::Subject(Life::Killed));
        }
    }

    /// Deals with a subject that has stopped by itself: restarts it, as a pod would be, if its profile allows.
    pub(super) async fn after_exit(&mut self, exit: Exit) -> Outcome {
        if let Some(running) = self.running.take() {
            running.kill().await;
        }
        self.catch_up()?;
        let history = &self.judge.history;
        let reached_its_loop = history.life.loops > 0
            || (self.subject.profile.heartbeat.is_none() && history.life.calls > 0);
        let declared =
            exit.code.is_some_and(|code| self.subject.profile.restart_after_exits.contains(&code));
        let at_start = !reached_its_loop
            && !history.acted
            && (self.rules.is_empty() || history.life.calls == 0);
        self.world.record(Event::Subject(Life::Exited { how: exit.how.clone(), declared }));
        if at_start {
            return Err(self.lacks_a_setting().unwrap_or_else(|| {
                self.did_not_start(format!("the subject exited at start ({})", exit.how.trim()))
            }));
        }
        self.catch_up()?;
        tokio::time::sleep(self.timing.timer(Timer::ScanInterval)).await;
        self.launch().await
    }

    fn lacks_a_setting(&self) -> Option<Verdict> {
        let pattern = self.subject.profile.log_unsupported.as_ref()?;
        let log = self.log_text();
        let refusal = pattern.0.find(&log)?.as_str();
        Some(Verdict::Skipped(format!("the subject refuses a setting: {refusal}")))
    }

    fn did_not_start(&self, what: String) -> Verdict {
        let mut lines = self.logged_problems();
        if lines.is_empty() {
            lines = Log::excerpt(&self.log_text(), None, LOG_LINES_QUOTED);
        }
        match lines.join("\n  ") {
            quoted if quoted.is_empty() => Verdict::Inconclusive(what),
            quoted => Verdict::Inconclusive(format!("{what}; it wrote:\n  {quoted}")),
        }
    }
}
