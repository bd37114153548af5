//! One Auto Scaling group, and the rules by which its size and instances change.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;

use super::{AwsError, AwsResult, InstanceType, Mishap, NodeTraits};
use crate::trace::{Event, GroupFact, InstanceFact, InstanceState, Seq};

/// Activities kept for each group: two of the largest pages.
const ACTIVITIES_KEPT: usize = 200;

/// What happens when a group needs another instance.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Launches {
    /// It gets one.
    Succeed,
    /// The zone is out of capacity: an activity fails, and the group tries again later.
    Fail,
    /// Nothing yet, and no sign of trouble.
    Stall,
}

/// How far along an instance is when it appears.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arrival {
    Booting,
    InService,
    /// It has had a ready node for hours.
    Established,
}

#[derive(Clone, Debug)]
pub(crate) enum LaunchSource {
    /// A launch configuration named after the group.
    Configuration,
    Template(String),
    /// A mixed instances policy: this template, overridden with the group's instance type.
    Mixed(String),
}

#[derive(Debug)]
pub(crate) struct Group {
    pub name: String,
    pub instance_type: &'static InstanceType,
    pub traits: NodeTraits,
    /// What goes wrong with its next instances, in turn.
    pub mishaps: VecDeque<Mishap>,
    /// Whether its instances linger in `Terminating`, as under a lifecycle hook.
    pub slow_to_shut_down: bool,
    pub source: LaunchSource,
    pub tags: BTreeMap<String, String>,
    pub created: Timestamp,
    pub launches: Launches,
    /// The call that last lowered the desired capacity, and so answers for the cloud's victims.
    pub lowered_by: Option<Seq>,
    /// Whether a comparison of instances with the desired capacity is on the agenda.
    pub reconciling: bool,
    /// The instances that an emulator has yet to name.
    pub awaited: VecDeque<Arrival>,
    /// Facts that the trace has yet to record.
    pub journal: Vec<Event>,
    min: usize,
    max: usize,
    desired: usize,
    /// Oldest first.
    instances: Vec<InstanceFact>,
    /// Each one's place in `instances`, by id.
    places: BTreeMap<String, usize>,
    /// Newest first.
    activities: VecDeque<Activity>,
}

#[derive(Clone, Debug)]
pub(crate) struct Activity {
    pub number: usize,
    pub started: Timestamp,
    pub description: String,
    /// Why it failed, if it did.
    pub failure: Option<String>,
}

impl Group {
    pub fn new(
        size: GroupFact,
        instance_type: &'static InstanceType,
        source: LaunchSource,
        created: Timestamp,
    ) -> AwsResult<Self> {
        let GroupFact { name, min, max, desired } = size.clone();
        if !(min..=max).contains(&desired) {
            return Err(AwsError::validation(format!(
                "Desired capacity:{desired} must be between the specified min size:{min} and max size:{max}"
            )));
        }
        Ok(Self {
            name,
            instance_type,
            traits: NodeTraits::default(),
            mishaps: VecDeque::new(),
            slow_to_shut_down: false,
            source,
            tags: BTreeMap::new(),
            created,
            launches: Launches::Succeed,
            lowered_by: None,
            reconciling: false,
            awaited: VecDeque::new(),
            journal: vec![Event::Group(size)],
            min,
            max,
            desired,
            instances: Vec::new(),
            places: BTreeMap::new(),
            activities: VecDeque::new(),
        })
    }

    pub fn size(&self) -> GroupFact {
        GroupFact { name: self.name.clone(), min: self.min, max: self.max, desired: self.desired }
    }

    pub fn instances(&self) -> &[InstanceFact] {
        &self.instances
    }

    pub fn instance(&self, id: &str) -> Option<&InstanceFact> {
        self.instances.get(*self.places.get(id)?)
    }

    pub fn activities(&self) -> impl Iterator<Item = &Activity> {
        self.activities.iter()
    }

    fn live(&self) -> usize {
        self.instances.iter().filter(|instance| instance.is_live()).count() + self.awaited.len()
    }

    /// How many instances the group lacks.
    pub fn shortfall(&self) -> usize {
        self.desired.saturating_sub(self.live())
    }

    pub fn is_balanced(&self) -> bool {
        self.live() == self.desired
    }

    pub fn set_desired(&mut self, desired: usize) -> AwsResult<()> {
        let bound = match desired {
            _ if desired > self.max => format!("above max value {}", self.max),
            _ if desired < self.min => format!("below min value {}", self.min),
            _ => {
                self.desired = desired;
                self.journal.push(Event::Group(self.size()));
                return Ok(());
            }
        };
        Err(AwsError::validation(format!(
            "New SetDesiredCapacity value {desired} is {bound} for the AutoScalingGroup."
        )))
    }

    /// Desired capacity is dragged into the new range.
    pub fn set_bounds(&mut self, min: usize, max: usize) -> AwsResult<()> {
        (self.min, self.max) = (min, max);
        self.set_desired(self.desired.max(min).min(max))
    }

    pub fn launch(&mut self, id: String, node: String, state: InstanceState, at: Timestamp) {
        self.log(at, format!("Launching a new EC2 instance: {id}"), None);
        let instance = InstanceFact { id, group: self.name.clone(), node, state, protected: false };
        self.journal.push(Event::Instance(instance.clone()));
        self.places.insert(instance.id.clone(), self.instances.len());
        self.instances.push(instance);
    }

    pub fn fail_launch(&mut self, at: Timestamp) {
        let reason = format!(
            "We currently do not have sufficient {} capacity in the Availability Zone you requested ({}). \
             Launching EC2 instance failed.",
            self.instance_type.name, self.traits.zone
        );
        self.log(
            at,
            format!("Launching a new EC2 instance.  Status Reason: {reason}"),
            Some(reason),
        );
        self.journal.push(Event::LaunchFailed(self.name.clone()));
    }

    pub fn edit_instance(&mut self, id: &str, edit: impl FnOnce(&mut InstanceFact)) {
        if let Some(instance) = self.places.get(id).and_then(|&place| self.instances.get_mut(place))
        {
            edit(instance);
            self.journal.push(Event::Instance(instance.clone()));
        }
    }

    /// Begins an instance's shutdown. Whether AWS decrements again for one that is already
    /// terminating is unconfirmed, so here it does not.
    pub fn terminate(&mut self, id: &str, decrement: bool, at: Timestamp) -> AwsResult<Activity> {
        if decrement && self.instance(id).is_some_and(InstanceFact::is_live) {
            if self.desired <= self.min {
                return Err(AwsError::validation(format!(
                    "Currently, desiredSize equals minSize ({}). Terminating instance without replacement \
                     will violate group's min size constraint.",
                    self.min
                )));
            }
            self.set_desired(self.desired - 1)?;
        }
        Ok(self.shut_down(id, at))
    }

    /// Ends instances until the group is at its desired capacity, with no regard for their pods.
    /// The oldest go first, as under the `OldestInstance` policy. Whether AWS prefers pending
    /// instances is unconfirmed, so the subject gets the benefit of the doubt and it does.
    pub fn scale_in(&mut self, at: Timestamp) {
        let mut victims: Vec<_> =
            self.instances.iter().filter(|each| each.is_live() && !each.protected).collect();
        victims.sort_by_key(|each| each.state != InstanceState::Pending);
        let surplus = self.live().saturating_sub(self.desired);
        let victims: Vec<_> =
            victims.into_iter().take(surplus).map(|each| each.id.clone()).collect();
        for id in victims {
            self.shut_down(&id, at);
        }
    }

    fn shut_down(&mut self, id: &str, at: Timestamp) -> Activity {
        self.edit_instance(id, |instance| instance.state = InstanceState::Terminating);
        self.log(at, format!("Terminating EC2 instance: {id}"), None)
    }

    pub fn remove_instance(&mut self, id: &str) {
        if let Some(gone) = self.places.remove(id) {
            self.instances.remove(gone);
            self.places.values_mut().filter(|place| **place > gone).for_each(|place| *place -= 1);
        }
        self.journal.push(Event::InstanceGone(id.to_owned()));
    }

    fn log(
        &mut self,
        started: Timestamp,
        description: String,
        failure: Option<String>,
    ) -> Activity {
        let number = self.activities.front().map_or(1, |newest| newest.number + 1);
        let activity = Activity { number, started, description, failure };
        self.activities.push_front(activity.clone());
        self.activities.truncate(ACTIVITIES_KEPT);
        activity
    }
}
