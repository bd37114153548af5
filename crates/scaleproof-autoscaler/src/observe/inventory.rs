//! The managed groups, completed with answers that are looked up on the side.
//!
//! Look-ups run as tasks of their own, so that one which hangs holds up at most one scan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use scaleproof_fit::Name;
use scaleproof_planner::{EksTraits, Group, Instance, Launch, Machine, Settings, Sizing};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tracing::warn;

use crate::aws::{Cloud, CloudError, Described, MachineSource, Nodegroup, Placement};

/// How many scans a known machine, and an unknown one, is trusted before it is looked up again.
const KNOWN_FOR_SCANS: u32 = 120;
const UNKNOWN_FOR_SCANS: u32 = 6;
/// How long a scan waits to hear of a new group, without which it could choose the wrong one. It
/// bounds a network wait, so it does not shrink with the scan interval.
const FIRST_ANSWER: Duration = Duration::from_secs(30);
/// While nothing happens, instances are read only this often. They are nearly all of a description.
const INSTANCES_FOR_SCANS: u32 = 6;
/// More would use up the AWS calls that scans and actions need.
const LOOKUPS_AT_ONCE: usize = 16;

pub(crate) struct Inventory {
    cloud: Arc<Cloud>,
    scan_interval: Duration,
    creatable: Vec<MachineSource>,
    machines: BTreeMap<MachineSource, (Sizing, Instant)>,
    nodegroups: BTreeMap<Nodegroup, (EksTraits, Instant)>,
    launches: BTreeMap<Name, Vec<Launch>>,
    open: BTreeSet<Question>,
    lookups: JoinSet<Answer>,
    turns: Arc<Semaphore>,
    /// Each group's desired capacity and instances, and when those were read.
    rosters: (BTreeMap<Name, (u32, Vec<Instance>)>, Instant),
    placement: Option<Placement>,
    reported_weighted: BTreeSet<Name>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    Machine(MachineSource),
    Nodegroup(Nodegroup),
    Launches(Name),
}

enum Answer {
    Machine(MachineSource, Result<Option<Machine>, CloudError>),
    Nodegroup(Nodegroup, Result<EksTraits, CloudError>),
    Launches(Name, Result<Vec<Launch>, CloudError>),
}

impl Inventory {
    pub(crate) fn new(cloud: Arc<Cloud>, settings: &Settings) -> Self {
        let instance_types = settings.creation.iter().flat_map(|creation| &creation.instance_types);
        Self {
            cloud,
            scan_interval: settings.scan_interval,
            creatable: instance_types
                .map(|name| MachineSource::InstanceType(name.to_string()))
                .collect(),
            machines: BTreeMap::new(),
            nodegroups: BTreeMap::new(),
            launches: BTreeMap::new(),
            open: BTreeSet::new(),
            lookups: JoinSet::new(),
            turns: Arc::new(Semaphore::new(LOOKUPS_AT_ONCE)),
            rosters: (BTreeMap::new(), Instant::now()),
            placement: None,
            reported_weighted: BTreeSet::new(),
        }
    }

    /// Describes the managed groups afresh.
    pub(crate) async fn groups(&mut self, is_at_rest: bool) -> Result<Vec<Group>, CloudError> {
        let mut described = self.describe(is_at_rest).await?;
        described.retain(|Described { group, weighted, .. }| {
            if *weighted && self.reported_weighted.insert(group.name.clone()) {
                warn!(group = %group.name, "not managing a group whose capacity is weighted");
            }
            !weighted
        });
        if let Some(first) = described.first() {
            self.placement = Some(first.placement.clone());
        }
        self.look_up(&described).await;
        self.forget_unused(&described);

        let mut launches = std::mem::take(&mut self.launches);
        let groups = described.into_iter().map(|Described { mut group, machine, .. }| {
            group.sizing = machine.map_or(Sizing::Unknown, |source| self.sizing(&source));
            match Nodegroup::of(&group).map(|names| self.nodegroups.get(&names)) {
                Some(Some((traits, _))) => group.eks = traits.clone(),
                // Without its taints, the group would be grown for pods that it cannot run.
                Some(None) => group.sizing = Sizing::Awaited,
                None => {}
            }
            group.launches = launches.remove(&group.name).unwrap_or_default();
            group
        });
        Ok(groups.collect())
    }

    /// The machines that groups may be created from, as far as they are known.
    pub(crate) fn creatable(&self) -> Vec<Machine> {
        let known = |source| match self.sizing(source) {
            Sizing::Known(machine) => Some(machine),
            _ => None,
        };
        self.creatable.iter().filter_map(known).collect()
    }

    /// Where a managed group launches, or last did: that group may have been deleted since.
    pub(crate) fn placement(&self) -> Option<&Placement> {
        self.placement.as_ref()
    }

    /// At rest, groups whose desired capacities are unchanged are taken to have the same instances.
    async fn describe(&mut self, is_at_rest: bool) -> Result<Vec<Described>, CloudError> {
        let (rosters, read_at) = &self.rosters;
        if is_at_rest && read_at.elapsed() < self.scan_interval.saturating_mul(INSTANCES_FOR_SCANS)
        {
            let mut described = self.cloud.managed_groups(false).await?;
            let complete = |Described { group, .. }: &mut Described| {
                let roster =
                    rosters.get(&group.name).filter(|(desired, _)| *desired == group.desired);
                roster.map(|(_, instances)| group.instances = instances.clone()).is_some()
            };
            if described.iter_mut().all(complete) {
                return Ok(described);
            }
        }
        let (read_at, described) = (Instant::now(), self.cloud.managed_groups(true).await?);
        let groups = described.iter().map(|Described { group, .. }| group);
        let rosters =
            groups.map(|group| (group.name.clone(), (group.desired, group.instances.clone())));
        self.rosters = (rosters.collect(), read_at);
        Ok(described)
    }

    fn sizing(&self, source: &MachineSource) -> Sizing {
        self.machines.get(source).map_or(Sizing::Awaited, |(sizing, _)| sizing.clone())
    }

    /// Asks what is missing and waits a little for it. Late answers serve the next scan.
    async fn look_up(&mut self, described: &[Described]) {
        while let Some(Ok(answer)) = self.lookups.try_join_next() {
            self.accept(answer);
        }
        let sources = described.iter().filter_map(|d| d.machine.as_ref()).chain(&self.creatable);
        let short = described.iter().filter(|d| d.group.placeholders() > 0);
        let lifetime = self.scan_interval.saturating_mul(KNOWN_FOR_SCANS);
        let nodegroups = described.iter().filter_map(|d| Nodegroup::of(&d.group)).filter(|names| {
            self.nodegroups.get(names).is_none_or(|(_, answered)| answered.elapsed() >= lifetime)
        });
        let questions: BTreeSet<_> = (sources.filter(|source| !self.is_fresh(source)))
            .map(|source| Question::Machine(source.clone()))
            .chain(nodegroups.map(Question::Nodegroup))
            .chain(short.map(|d| Question::Launches(d.group.name.clone())))
            .filter(|question| !self.open.contains(question))
            .collect();
        for question in &questions {
            self.open.insert(question.clone());
            self.lookups.spawn(ask(self.cloud.clone(), self.turns.clone(), question.clone()));
        }

        let is_new = |question: &Question| match question {
            Question::Machine(source) => !self.machines.contains_key(source),
            Question::Nodegroup(names) => !self.nodegroups.contains_key(names),
            Question::Launches(_) => false,
        };
        let patience =
            if questions.iter().any(is_new) { FIRST_ANSWER } else { self.scan_interval / 2 };
        let deadline = Instant::now() + patience;
        while !self.open.is_disjoint(&questions)
            && let Ok(Some(Ok(answer))) =
                tokio::time::timeout_at(deadline, self.lookups.join_next()).await
        {
            self.accept(answer);
        }
    }

    /// Each new version of a launch template would otherwise stay for good.
    fn forget_unused(&mut self, described: &[Described]) {
        let sources = described.iter().filter_map(|d| d.machine.as_ref()).chain(&self.creatable);
        let (sources, nodegroups): (BTreeSet<_>, BTreeSet<_>) =
            (sources.collect(), described.iter().filter_map(|d| Nodegroup::of(&d.group)).collect());
        self.machines.retain(|source, _| sources.contains(source));
        self.nodegroups.retain(|names, _| nodegroups.contains(names));
    }

    fn is_fresh(&self, source: &MachineSource) -> bool {
        self.machines.get(source).is_some_and(|(sizing, answered)| {
            let scans =
                if *sizing == Sizing::Unknown { UNKNOWN_FOR_SCANS } else { KNOWN_FOR_SCANS };
            answered.elapsed() < self.scan_interval.saturating_mul(scans)
        })
    }

    fn accept(&mut self, answer: Answer) {
        match answer {
            Answer::Launches(group, launches) => {
                self.open.remove(&Question::Launches(group.clone()));
                match launches {
                    Ok(launches) => drop(self.launches.insert(group, launches)),
                    Err(error) => warn!(%group, %error, "cannot read scaling activities"),
                }
            }
            Answer::Nodegroup(names, traits) => {
                self.open.remove(&Question::Nodegroup(names.clone()));
                if let Err(error) = &traits {
                    warn!(?names, %error, "cannot read a managed node group");
                }
                if !traits.as_ref().is_err_and(CloudError::is_transient) {
                    self.nodegroups.insert(names, (traits.unwrap_or_default(), Instant::now()));
                }
            }
            Answer::Machine(source, machine) => {
                self.open.remove(&Question::Machine(source.clone()));
                if let Err(error) = &machine {
                    warn!(?source, %error, "cannot tell what a group launches");
                }
                let sizing = match machine {
                    Ok(Some(machine)) => Sizing::Known(machine),
                    Err(error) if error.is_transient() => return,
                    _ => Sizing::Unknown,
                };
                self.machines.insert(source, (sizing, Instant::now()));
            }
        }
    }
}

async fn ask(cloud: Arc<Cloud>, turns: Arc<Semaphore>, question: Question) -> Answer {
    let _turn = turns.acquire().await;
    match question {
        Question::Machine(source) => Answer::Machine(source.clone(), cloud.machine(&source).await),
        Question::Nodegroup(names) => {
            Answer::Nodegroup(names.clone(), cloud.eks_traits(&names).await)
        }
        Question::Launches(group) => Answer::Launches(group.clone(), cloud.launches(&group).await),
    }
}
