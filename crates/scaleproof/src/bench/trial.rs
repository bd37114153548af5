//! One subject on one workload.

use std::time::Duration;

use scaleproof_world::cloud::{InstanceType, Launches};
use scaleproof_world::staging::GroupSpec;
use scaleproof_world::trace::{Call, Event, GroupFact};
use serde_json::Value;

use super::placement::Placement;
use super::pods::Sets;
use super::probe::{Metrics, Probe};
use super::{Figures, Task, Workload};
use crate::profile::{GroupTrait, Variable};
use crate::settings::{Assignment, Policy, Setting, Timer};
use crate::stage::Stage;
use crate::steps::{status_field, status_text};
use crate::verdict::{Outcome, Verdict};

const ZONES: [&str; 3] = ["us-east-1a", "us-east-1b", "us-east-1c"];
/// Loop times do not depend on the interval, so there is no need to wait out the usual one.
const SHORT_SCAN: Duration = Duration::from_secs(2);
pub(super) const LONGEST_LOOP: Duration = Duration::from_secs(600);
/// No further loop is waited for after this long.
const PATIENCE_WITH_A_BURST: Duration = Duration::from_secs(120);
const PATIENCE_WITH_LOOPS: Duration = Duration::from_secs(20);
const LOOPS_TIMED: usize = 7;
const CHURN: Duration = Duration::from_secs(60);
const BETWEEN_CHANGES: Duration = Duration::from_millis(10);
/// A scrape costs the subject cpu, so there is time for a quick loop to end before the first.
const BETWEEN_SCRAPES: Duration = Duration::from_millis(500);

struct Trial<'a> {
    stage: &'a mut Stage,
    workload: Workload,
    probe: Probe,
    /// As of the end of the last loop, if it has any.
    metrics: Option<Metrics>,
    seed: u64,
}

/// A moment to measure from.
struct Mark {
    at: Duration,
    cpu: Duration,
    entry: usize,
}

pub(super) async fn run(stage: &mut Stage, workload: Workload, seed: u64) -> Outcome<Figures> {
    let mut running = Sets::running(workload, seed);
    set_up(stage, workload).await?;
    load(stage, &mut running);
    if workload.task == Task::StartUp {
        load(stage, &mut Sets::pending(workload, seed));
    }
    stage.world.change_inert(|store| store.compact());
    let launched = Mark { at: stage.now(), cpu: Duration::ZERO, entry: 0 };
    stage.start_reading().await?;
    let probe = stage.process_id().and_then(Probe::new);
    let probe = probe
        .ok_or_else(|| Verdict::cannot_stage("only a process can be measured; give --binary"))?;
    let mut trial = Trial { stage, workload, probe, metrics: None, seed };
    let figures = match workload.task {
        Task::StartUp => trial.first_decision(&launched).await?,
        Task::Burst(_) => trial.burst().await?,
        Task::Churn => trial.churn(&mut running).await?,
        Task::Idle => trial.loops().await?,
        Task::ScaleDown => trial.scale_down(&mut running).await?,
    };
    Ok(Figures { peak_memory: trial.probe.peak_memory(), ..figures })
}

async fn set_up(stage: &mut Stage, workload: Workload) -> Outcome {
    let lifted = [
        (Policy::LargestOrder, "1000000"),
        (Policy::MaximumCores, "100000000"),
        (Policy::MaximumMemoryGib, "1000000000"),
        (Policy::RemovalParallelism, "100000"),
    ];
    let passed = |policy| stage.subject.profile.passes(Variable::Setting(Setting::Policy(policy)));
    let lifted = lifted.into_iter().filter(|(policy, _)| passed(*policy));
    let mut settings: Vec<_> =
        lifted.map(|(policy, value)| Assignment::Policy(policy, value.to_owned())).collect();
    if matches!(workload.task, Task::Idle | Task::ScaleDown) {
        settings.push(Assignment::Timer(Timer::ScanInterval, SHORT_SCAN));
    }
    settings.extend(stage.flags.settings());
    settings.into_iter().try_for_each(|setting| stage.assign(setting))?;

    let machine =
        InstanceType::named("m5.4xlarge").ok_or_else(|| Verdict::cannot_stage("no m5.4xlarge"))?;
    for (name, zone) in (0..workload.groups).map(Workload::group_name).zip(ZONES.iter().cycle()) {
        let size = GroupFact {
            name: name.clone(),
            min: 0,
            max: workload.group_maximum(),
            desired: workload.group_size(),
        };
        let mut group =
            GroupSpec { launches: Launches::Stall, ..GroupSpec::new(size.clone(), machine) };
        group.traits.zone = (*zone).to_owned();
        group.tags.extend(stage.tags(GroupTrait::Managed, &stage.values())?);
        group.tags.extend(stage.flags.discovery_tags());
        stage.configured_groups.push(size);
        stage.world.record(Event::Entrusted { group: name, owned: false });
        stage.world.add_group(group).await?;
    }
    Ok(())
}

fn load(stage: &Stage, sets: &mut Sets) {
    stage.world.change_inert(|store| {
        sets.owners().for_each(|mut owner| store.put(&mut owner));
        (0..sets.pods).for_each(|number| store.put(sets.pod(number)));
    });
}

impl Trial<'_> {
    async fn first_decision(&mut self, launched: &Mark) -> Outcome<Figures> {
        if !self.stage.run_for(LONGEST_LOOP, |judge| !judge.deeds.orders.is_empty()).await? {
            return Err(Verdict::cannot_stage("the subject ordered no node for a pending pod"));
        }
        let figures = self.since(launched);
        let mut placement = Placement::of(&mut Sets::pending(self.workload, self.seed));
        Ok(self.with_orders(figures, launched, &mut placement))
    }

    /// Follows the subject until its orders are enough, or it has stopped ordering.
    async fn burst(&mut self) -> Outcome<Figures> {
        let mut pending = Sets::pending(self.workload, self.seed);
        let mut placement = Placement::of(&mut pending);
        self.warm_up().await?;
        load(self.stage, &mut pending);
        let (arrived, mut in_loops, mut idle_loops) = (self.mark(), Some(0.0), 0);
        let mut figures = self.with_orders(Figures::default(), &arrived, &mut placement);
        while figures.left_over > Some(0)
            && idle_loops < 2
            && self.stage.now() < arrived.at + PATIENCE_WITH_A_BURST
        {
            let taken = self.next_loop().await?;
            in_loops = in_loops.zip(taken).map(|(sum, (seconds, _))| sum + seconds);
            // Orders can follow the loop that decided on them.
            let mut seen = usize::MAX;
            while std::mem::replace(&mut seen, self.stage.judge.deeds.orders.len()) != seen {
                self.stage.run_for(BETWEEN_SCRAPES, |_| false).await?;
            }
            let now = Figures { loop_seconds: in_loops, ..self.since(&arrived) };
            let now = self.with_orders(now, &arrived, &mut placement);
            match now.ordered > figures.ordered {
                true => (figures, idle_loops) = (now, 0),
                false => idle_loops += 1,
            }
        }
        Ok(figures)
    }

    /// The median of a few loops, with the cpu and the calls of an average one.
    async fn loops(&mut self) -> Outcome<Figures> {
        self.warm_up().await?;
        let (began, mut times, mut count) = (self.mark(), Vec::new(), 0);
        while count < LOOPS_TIMED && self.stage.now() < began.at + PATIENCE_WITH_LOOPS {
            let taken = self.next_loop().await?;
            times.extend(taken.map(|(seconds, loops)| seconds / loops as f64));
            count += taken.map_or(1, |(_, loops)| loops);
        }
        times.sort_by(f64::total_cmp);
        Ok(Figures {
            loop_seconds: times.get(times.len() / 2).copied(),
            ..self.since(&began).per(count as f64)
        })
    }

    async fn scale_down(&mut self, running: &mut Sets) -> Outcome<Figures> {
        let figures = self.loops().await?;
        let Some(metrics) = &self.metrics else { return Ok(figures) };
        let unneeded = metrics.unneeded_nodes();
        // Nodes differ only by group, and the status says how many of each are unneeded.
        let (status, size) = (status_text(&self.stage.world), self.workload.group_size());
        let staying = (0..self.workload.groups).map(|group| {
            let path = format!("nodeGroups.{}.scaleDown.candidates", Workload::group_name(group));
            size.saturating_sub(
                status_field(&status, &path).and_then(|n| n.parse().ok()).unwrap_or(0),
            )
        });
        let staying: Vec<_> = staying.collect();
        let agree = staying.iter().sum::<usize>() + unneeded == self.workload.nodes;
        let nodes = (1..=size).flat_map(|n| (0..staying.len()).map(move |group| (group, n)));
        let nodes = nodes
            .filter(|&(group, n)| n <= staying[group])
            .filter_map(|(group, n)| self.node(group, n));
        let left_over = agree.then(|| Placement::of(running).left_over(nodes, std::iter::empty()));
        Ok(Figures { unneeded: Some((unneeded, metrics.examined_nodes())), left_over, ..figures })
    }

    /// Pods are deleted, replaced and started in turn. The figures are for one second.
    async fn churn(&mut self, running: &mut Sets) -> Outcome<Figures> {
        self.warm_up().await?;
        let (began, before) = (self.mark(), self.metrics.clone());
        for change in 0..CHURN.div_duration_f64(BETWEEN_CHANGES) as usize {
            let old = change / 3 * 7919 % running.pods;
            self.stage.world.change_inert(|store| match change % 3 {
                0 => store.remove(running.pod(old)),
                step => {
                    let pod = running.pod(old + running.pods);
                    pod["status"]["phase"] = if step == 1 { "Pending" } else { "Running" }.into();
                    store.put(pod);
                }
            });
            let due = began.at + BETWEEN_CHANGES * (change as u32 + 1);
            self.stage.run_for(due.saturating_sub(self.stage.now()), |_| false).await?;
        }
        let figures = self.since(&began).per((self.stage.now() - began.at).as_secs_f64());
        let taken = before
            .zip(self.probe.metrics().await)
            .and_then(|(before, now)| loops_between(&before, &now));
        Ok(Figures {
            loop_seconds: taken.map(|(seconds, loops)| seconds / loops as f64),
            ..figures
        })
    }

    /// Until the end of a loop that has seen every node.
    async fn warm_up(&mut self) -> Outcome {
        let began = self.stage.now();
        loop {
            self.next_loop().await?;
            match &self.metrics {
                Some(metrics) if metrics.ready_nodes() >= self.workload.nodes => return Ok(()),
                None => return self.next_loop().await.map(drop),
                Some(_) if self.stage.now() > began + LONGEST_LOOP => {
                    return Err(Verdict::cannot_stage(
                        "the subject never counted every node as ready",
                    ));
                }
                Some(_) => {}
            }
        }
    }

    /// Waits for a loop to end. Returns how long the subject says that it took, and how many
    /// loops that is for, if it has metrics.
    async fn next_loop(&mut self) -> Outcome<Option<(f64, usize)>> {
        let (began, beats) = (self.stage.now(), self.stage.judge.history.beats);
        let patience = match self.stage.subject.profile.heartbeat {
            Some(_) => LONGEST_LOOP,
            None => self.stage.timing.timer(Timer::ScanInterval),
        };
        self.stage.run_for(patience, |judge| judge.history.beats > beats).await?;
        while self.stage.now() < began + LONGEST_LOOP {
            self.stage.run_for(BETWEEN_SCRAPES, |_| false).await?;
            let Some(now) = self.probe.metrics().await else { return Ok(None) };
            if let Some(taken) = loops_between(&self.metrics.clone().unwrap_or_default(), &now) {
                self.metrics = Some(now);
                return Ok(Some(taken));
            }
        }
        Err(Verdict::cannot_stage(format!("no loop ended in {} seconds", LONGEST_LOOP.as_secs())))
    }

    fn mark(&self) -> Mark {
        let entry = self.stage.world.trace(|trace| trace.entries().len());
        Mark { at: self.stage.now(), cpu: self.probe.cpu(), entry }
    }

    fn since(&self, mark: &Mark) -> Figures {
        let calls = self.stage.world.trace(|trace| {
            let entries = trace.entries().iter().skip(mark.entry);
            entries.filter(|entry| matches!(entry.event, Event::Call(Call::Aws(_)))).count()
        });
        let cpu_seconds = self.probe.cpu().saturating_sub(mark.cpu).as_secs_f64();
        Figures { cpu_seconds, aws_calls: calls as f64, ..Figures::default() }
    }

    /// Adds when the last order came, how many nodes are on order, and what they leave without room.
    fn with_orders(&self, figures: Figures, since: &Mark, placement: &mut Placement) -> Figures {
        let (judge, size) = (&self.stage.judge, self.workload.group_size());
        let desired = |group| {
            judge.ledger.group(&Workload::group_name(group)).map_or(0, |group| group.desired)
        };
        let ordered = (0..self.workload.groups)
            .flat_map(|group| (size..desired(group)).map(move |n| (group, n + 1)));
        let present = (0..self.workload.groups).filter_map(|group| self.node(group, 1));
        Figures {
            outside_seconds: judge
                .deeds
                .orders
                .last()
                .map(|order| order.at.saturating_sub(since.at).as_secs_f64()),
            ordered: Some(ordered.clone().count()),
            left_over: Some(
                placement.left_over(ordered.filter_map(|(group, n)| self.node(group, n)), present),
            ),
            ..figures
        }
    }

    fn node(&self, group: usize, number: usize) -> Option<Value> {
        self.stage.world.node_of(&Workload::group_name(group), number)
    }
}

/// The seconds and the number of the loops that have ended in between, if any has.
fn loops_between(before: &Metrics, now: &Metrics) -> Option<(f64, usize)> {
    let loops = now.loops().checked_sub(before.loops()).filter(|loops| *loops > 0)?;
    Some((now.loop_seconds() - before.loop_seconds(), loops))
}
