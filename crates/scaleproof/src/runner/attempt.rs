//! One scenario, once, in a world and a runtime of its own.

use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use scaleproof_world::trace::Seq;
use scaleproof_world::{Clock, World};

use super::{Report, Runner};
use crate::backend::denials;
use crate::log::Log;
use crate::stage::{Stage, StartUp};
use crate::steps::Role;
use crate::subject::Flags;
use crate::suite::Scenario;
use crate::timing::{ClockKind, Timing};
use crate::verdict::{Outcome, Verdict};

/// 2030-01-01T00:00:00Z, when every scenario on the paused clock begins.
const PAUSED_EPOCH: Timestamp = Timestamp::constant(1_893_456_000, 0);
/// The AWS SDK's futures overflow the usual stack in a build that is not optimised.
const STACK: usize = 32 << 20;

/// How often a scenario is run while slow starts put its verdict in doubt.
const ATTEMPTS: usize = 3;
/// A subject that has looped for this long has had a thousand chances to make up for its first loop.
const LONGEST_REPEATED: Duration = Duration::from_secs(300);

impl Runner {
    /// Runs a scenario, and again if a slow start may be what decided it.
    pub(super) fn attempt(&self, scenario: &Scenario, flags: &Flags) -> Report {
        let mut earlier = 0;
        loop {
            let began = Instant::now();
            let mut report =
                self.stage(&scenario.title(), flags, self.timing(earlier > 0), async |stage| {
                    take_steps(stage, scenario).await?;
                    stage.wind_down().await
                });
            let (start_up, outcome) = match &report.verdict {
                Verdict::Failed(failure) => (report.starts.any, failure.observed.as_str()),
                Verdict::Passed => (report.starts.again, "it did no wrong"),
                _ => (StartUp::Prompt, ""),
            };
            if start_up != StartUp::Prompt
                && earlier + 1 < ATTEMPTS
                && began.elapsed() < LONGEST_REPEATED
            {
                earlier += 1;
                continue;
            }
            if start_up == StartUp::Blind {
                report.verdict = Verdict::Inconclusive(format!(
                    "the machine was so busy that the subject looped before it had read the cluster; \
                     use fewer --jobs\nthat may be why {outcome}"
                ));
            } else if earlier > 0 {
                report.notes.push(
                    "it was run again, after a start that a busy machine had slowed".to_owned(),
                );
            }
            return report;
        }
    }

    /// A `relaxed` one leaves a busy machine more time, if the profile's relations allow that.
    pub(super) fn timing(&self, relaxed: bool) -> Timing {
        let profile = &self.subject.profile;
        let usual = Timing::new(profile, self.clock());
        let slower = relaxed.then(|| usual.clone().relaxed());
        slower.filter(|timing| profile.check_relations(timing).is_ok()).unwrap_or(usual)
    }

    pub(crate) fn stage(
        &self,
        title: &str,
        flags: &Flags,
        timing: Timing,
        play: impl AsyncFnOnce(&mut Stage) -> Outcome + Send,
    ) -> Report {
        thread::scope(|scope| {
            let thread = thread::Builder::new().stack_size(STACK);
            let reason =
                match thread.spawn_scoped(scope, || self.stage_here(title, flags, timing, play)) {
                    Ok(thread) => match thread.join() {
                        Ok(report) => return report,
                        Err(_) => "the harness panicked; please report this".to_owned(),
                    },
                    Err(error) => format!("cannot start a thread: {error}"),
                };
            self.report(title, Verdict::Inconclusive(reason))
        })
    }

    fn stage_here(
        &self,
        title: &str,
        flags: &Flags,
        timing: Timing,
        play: impl AsyncFnOnce(&mut Stage) -> Outcome,
    ) -> Report {
        let paused = self.clock() == ClockKind::Paused;
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime =
            if paused { runtime.enable_time().start_paused(true) } else { runtime.enable_all() }
                .build();
        let runtime = match runtime {
            Ok(runtime) => runtime,
            Err(error) => return self.report(title, Verdict::cannot_stage(error)),
        };
        let mut lease = match self.venue.lease(&self.interrupt, &runtime) {
            Ok(lease) => lease,
            Err(error) => return self.report(title, Verdict::cannot_stage(error)),
        };
        let backends = lease.backends.clone();
        // The AWS SDK draws its retry delays from this thread's generator.
        fastrand::seed(self.seed);
        let log = Log::default();
        let writer = log.clone();
        let _logging = tracing::subscriber::set_default(
            tracing_subscriber::fmt().without_time().with_writer(move || writer.clone()).finish(),
        );

        let scenario = async {
            let clock = Clock::starting_at(if paused { PAUSED_EPOCH } else { Timestamp::now() });
            let world = World::new(clock, timing.pace(), self.seed, backends);
            let mut stage =
                Stage::new(self.subject.clone(), flags.clone(), world.clone(), timing, log);
            let outcome = tokio::select! {
                biased;
                error = world.clone().run() => Some(Err(Verdict::cannot_stage(error))),
                outcome = self.interrupt.unless_raised(play(&mut stage)) => outcome,
            };
            stage.kill().await;
            stage.gate.close().await;
            let breached =
                matches!(&outcome, Some(Err(Verdict::Failed(failure))) if failure.invariant);
            let verdict = stage
                .conclude(outcome.unwrap_or(Err(Verdict::Inconclusive("interrupted".to_owned()))));
            Report {
                duration: stage.now(),
                trace: world.trace(|trace| trace.entries().to_vec()),
                log: stage.log_text(),
                notes: std::mem::take(&mut stage.notes),
                starts: stage.starts(),
                breached,
                ..self.report(title, verdict)
            }
        };
        let mut report = tokio::task::LocalSet::new().block_on(&runtime, scenario);
        report.notes.extend(denials(&report.trace));
        if matches!(report.verdict, Verdict::Failed(_) | Verdict::Inconclusive(_)) {
            report.notes.extend(lease.spare_for_debugging());
        }
        runtime.block_on(lease.end(&self.interrupt));
        report
    }
}

pub(super) async fn take_steps(stage: &mut Stage, scenario: &Scenario) -> Outcome {
    for setting in stage.flags.clone().settings() {
        stage.assign(setting)?;
    }
    for step in &scenario.steps {
        // On a real cluster, a pod that is yet to be replaced would land in the middle of the step.
        stage.world.caught_up().await?;
        stage.begin_step(&step.text, Some(step.definition))?;
        if matches!(step.definition.role, Role::Change | Role::Start) {
            stage.last_change = Seq(stage.step_number());
        }
        let is_change = matches!(step.definition.role, Role::Change);
        stage.part_way.take_if(|_| !is_change);
        (step.action)(stage).await?;
        if is_change {
            stage.still_part_way()?;
        }
    }
    Ok(())
}
