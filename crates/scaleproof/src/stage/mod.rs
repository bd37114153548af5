//! One scenario under way: its world, its subject, and the judge that watches them.

mod failures;
mod life;
mod waiting;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use scaleproof_world::World;
use scaleproof_world::gate::{Gate, Rule};
use scaleproof_world::trace::{Event, GroupFact, Seq};

pub(crate) use self::life::{StartUp, Starts};
use crate::call_kind::CallKind;
use crate::judge::{Breach, Invariant, Judge};
use crate::log::Log;
use crate::profile::{GroupTrait, Values, Variable};
use crate::settings::{Assignment, Policy, Setting, Timer};
use crate::steps::Definition;
use crate::subject::{Flags, Running, Subject};
use crate::timing::{Timing, roughly};
use crate::verdict::{Outcome, Verdict};

/// The name of the cluster, for subjects that put it in tags.
pub(crate) const CLUSTER_NAME: &str = "scaleproof";
/// What the trace calls the time after a scenario's own steps.
pub(crate) const LAST_STEP: &str = "the scenario ends";
const LOG_LINES_QUOTED: usize = 5;

pub(crate) struct Stage {
    pub world: World,
    pub gate: Gate,
    pub subject: Arc<Subject>,
    /// The user's flags, as they apply in this scenario.
    pub flags: Flags,
    pub timing: Timing,
    pub judge: Judge,
    log: Log,
    /// The groups that the subject is told about when it starts.
    pub configured_groups: Vec<GroupFact>,
    /// Timers that groups override, on this clock.
    pub group_timers: BTreeMap<(String, Timer), Duration>,
    /// The latest order to the gate about each kind of call.
    pub rules: BTreeMap<CallKind, Rule>,
    /// What a reader of the verdict should know, though it breaks no rule.
    pub notes: Vec<String>,
    /// Where the last step that changed the world began.
    pub last_change: Seq,
    /// A timer that must not have run out before the next change is made, and when it began.
    pub part_way: Option<(Timer, Duration)>,
    starts: Starts,
    /// How long the backends had kept things waiting when the subject was first started again.
    lag_at_restart: Option<Duration>,
    running: Option<Running>,
    /// Reads that wait, as the profile asks, until the watches on these resources have opened.
    ordered_reads: Vec<(Rule, Vec<String>)>,
    step: CurrentStep,
}

struct CurrentStep {
    text: String,
    meaning: &'static str,
    /// Its place in the trace.
    seq: Seq,
}

impl Stage {
    pub fn new(
        subject: Arc<Subject>,
        flags: Flags,
        world: World,
        timing: Timing,
        log: Log,
    ) -> Self {
        Self {
            gate: Gate::new(world.clone(), subject.credentials.secret()),
            judge: Judge::new(&subject.profile),
            world,
            subject,
            flags,
            timing,
            log,
            configured_groups: Vec::new(),
            group_timers: BTreeMap::new(),
            rules: BTreeMap::new(),
            notes: Vec::new(),
            last_change: Seq(0),
            part_way: None,
            starts: Starts::default(),
            lag_at_restart: None,
            running: None,
            ordered_reads: Vec::new(),
            step: CurrentStep { text: String::new(), meaning: "", seq: Seq(0) },
        }
    }

    pub fn begin_step(&mut self, text: &str, definition: Option<Definition>) -> Outcome {
        self.step = CurrentStep {
            text: text.to_owned(),
            meaning: definition.map_or("", |definition| definition.meaning),
            seq: self.world.record(Event::Step(text.to_owned())),
        };
        self.catch_up()
    }

    /// The current step's place in the trace.
    pub fn step_number(&self) -> usize {
        self.step.seq.0
    }

    /// A change that was meant to come while a timer ran shows nothing if it came too late.
    pub fn still_part_way(&self) -> Outcome {
        let Some((timer, began)) = self.part_way else { return Ok(()) };
        let passed = self.now().saturating_sub(began) + self.timing.timer(Timer::ScanInterval);
        if passed < self.timing.timer(timer) {
            return Ok(());
        }
        Err(Verdict::cannot_stage(format!(
            "part of the {} took up to {}, which is all of it; use fewer --jobs or less compression",
            timer.in_words(),
            roughly(passed)
        )))
    }

    /// What the subject has written, without the run's secret.
    pub fn log_text(&self) -> String {
        self.log.text(self.subject.credentials.secret())
    }

    /// Time since the world began.
    pub fn now(&self) -> Duration {
        self.world.clock().elapsed()
    }

    pub fn values(&self) -> Values<'_> {
        Values {
            timing: &self.timing,
            flags: &self.flags,
            cluster_name: CLUSTER_NAME,
            groups: &self.configured_groups,
            home: None,
            aws_url: None,
        }
    }

    /// Gives a setting its value, for the subject and for the world.
    pub fn assign(&mut self, assignment: Assignment) -> Outcome {
        if let Assignment::Policy(Policy::ExpendableBelow, priority) = &assignment {
            self.world.set_expendable_below(priority.parse().map_err(Verdict::cannot_stage)?);
        }
        self.timing.settings.set(assignment);
        Ok(())
    }

    /// Skips the scenario unless the profile gives the subject this setting.
    pub fn require(&self, setting: Setting) -> Outcome {
        self.require_variable(Variable::Setting(setting), &format!("the setting {setting}"))
    }

    pub fn require_variable(&self, variable: Variable, in_words: &str) -> Outcome {
        if !self.subject.profile.passes(variable) {
            return Err(Verdict::Skipped(format!(
                "needs {in_words}, which the profile does not pass"
            )));
        }
        Ok(())
    }

    /// The tags by which the subject knows a trait. Skips the scenario if the profile has none.
    pub fn tags(&self, group_trait: GroupTrait, values: &Values) -> Outcome<Vec<(String, String)>> {
        match self.subject.profile.group_tags.get(&group_trait) {
            Some(tags) => Ok(tags
                .iter()
                .map(|(key, value)| (key.clone(), value.text(values).unwrap_or_default()))
                .collect()),
            None if group_trait == GroupTrait::Managed => Ok(Vec::new()),
            None => Err(Verdict::Skipped(format!(
                "needs group tags for {group_trait}, which the profile does not give"
            ))),
        }
    }

    /// A timer's value for one group.
    pub fn group_timer(&self, group: &str, timer: Timer) -> Duration {
        self.group_timers
            .get(&(group.to_owned(), timer))
            .copied()
            .unwrap_or(self.timing.timer(timer))
    }

    /// After the last step: ends every fault, lets what was held take effect, and checks what is left.
    pub async fn wind_down(&mut self) -> Outcome {
        self.begin_step(LAST_STEP, None)?;
        self.gate.lift_rules();
        self.world.let_pods_stop();
        self.pass(self.timing.timer(Timer::ScanInterval) + self.timing.pace().cloud_reaction)
            .await?;

        let marks = self.judge.history.marked.clone();
        let leftover = |judge: &Judge| {
            let mut marks = marks.iter();
            marks.find(|(node, call)| {
                judge.history.marked.get(*node) == Some(call) && judge.is_live(node)
            })
        };
        // A subject may wait for a call of its own that could still land.
        let settling = self.timing.removal_start()
            + self.timing.stray_mark()
            + self.timing.timer(Timer::EvictionTime)
            + self.timing.removal_finish();
        if self.running.is_some()
            && !self.within(settling, |judge| leftover(judge).is_none()).await?
            && let Some((node, call)) = leftover(&self.judge)
        {
            let observed = format!(
                "node {node} was still marked, and still running, {} after the last step",
                roughly(settling)
            );
            return Err(self.breached(Breach {
                invariant: Invariant::LiftMarks,
                observed,
                evidence: vec![*call],
            }));
        }
        let deeds = &self.judge.deeds;
        if let Some(mark) = &self.subject.profile.removal_mark
            && deeds.most_marked.is_none()
            && !deeds.evictions.is_empty()
        {
            self.notes.push(format!(
                "the subject drained a node without the profile's removal-mark, {mark}"
            ));
        }
        if !self.judge.history.acted {
            return Err(Verdict::Inconclusive(
                "the subject changed nothing, so nothing shows that it was alive; the scenario needs a step that it must act on".to_owned(),
            ));
        }
        Ok(())
    }

    /// The final verdict. A subject that the world could not serve is not to blame for failing.
    pub fn conclude(&mut self, outcome: Outcome) -> Verdict {
        let verdict = outcome.err().unwrap_or(Verdict::Passed);
        let unsupported = &self.judge.history.unsupported;
        if unsupported.is_empty() {
            return verdict;
        }
        let wanted = unsupported.iter().take(3).cloned().collect::<Vec<_>>().join("; ");
        let refusal = format!("the harness refused what the subject asked for: {wanted}");
        match verdict {
            Verdict::Failed(failure) => {
                Verdict::Inconclusive(format!("{refusal}\nthat may be why {}", failure.observed))
            }
            Verdict::Inconclusive(reason) => Verdict::Inconclusive(format!("{reason}\n{refusal}")),
            other => {
                self.notes.push(refusal);
                other
            }
        }
    }
}
