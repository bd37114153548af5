//! The embedded cloud: Auto Scaling groups and their instances, with AWS's bounds, delays and failures.

mod change;
mod describe;
mod ec2;
pub(crate) mod eks;
mod emulator;
mod group;
mod instance_types;
mod query;
mod traits;

use std::collections::BTreeMap;

pub use self::emulator::{Emulator, EmulatorUrl};
use self::group::Activity;
pub use self::group::Launches;
pub(crate) use self::group::{Arrival, Group, LaunchSource};
pub use self::instance_types::InstanceType;
pub use self::query::AwsError;
pub(crate) use self::query::AwsResult;
pub use self::traits::{Mishap, NodeTraits, Taint};
use crate::Clock;
use crate::trace::{AwsCall, AwsService, Event};

/// The region that everything is in.
pub const REGION: &str = "us-east-1";
/// The zone of whatever is not given another.
pub const ZONE: &str = "us-east-1a";
const ACCOUNT: &str = "000000000000";
/// AWS's default quota of groups in a region.
const GROUP_QUOTA: usize = 500;

#[derive(Debug)]
pub(crate) struct Cloud {
    groups: BTreeMap<String, Group>,
    /// What deleted groups left for the trace to record.
    journal: Vec<Event>,
    launch_templates: BTreeMap<String, &'static InstanceType>,
    pub group_quota: usize,
    /// Nodes named so far in each group. It outlives the group, so that no name is used twice.
    pub named: BTreeMap<String, usize>,
    /// The latest terminate calls, by instance, with their groups.
    terminated: BTreeMap<String, (String, Activity)>,
    /// Whether an emulator holds the groups, and names their instances.
    pub emulated: bool,
    /// Whether anything may have changed that the emulator does not hold yet.
    pub unsynced: bool,
    clock: Clock,
}

impl Cloud {
    pub fn new(clock: Clock, emulated: bool) -> Self {
        Self {
            groups: BTreeMap::new(),
            journal: Vec::new(),
            launch_templates: BTreeMap::new(),
            group_quota: GROUP_QUOTA,
            named: BTreeMap::new(),
            terminated: BTreeMap::new(),
            emulated,
            unsynced: false,
            clock,
        }
    }

    /// Carries out a call and returns the body of its reply.
    pub fn serve(&mut self, call: &AwsCall) -> AwsResult<String> {
        use AwsService::{AutoScaling, Ec2, Eks};
        let result = match (call.service, call.action.as_str()) {
            (AutoScaling, "DescribeAutoScalingGroups") => self.describe_groups(call),
            (AutoScaling, "DescribeScalingActivities") => self.describe_activities(call),
            (AutoScaling, "DescribeLaunchConfigurations") => {
                self.describe_launch_configurations(call)
            }
            (AutoScaling, "SetDesiredCapacity") => self.set_desired_capacity(call),
            (AutoScaling, "TerminateInstanceInAutoScalingGroup") => self.terminate_instance(call),
            (AutoScaling, "SetInstanceProtection") => self.set_instance_protection(call),
            (AutoScaling, "CreateAutoScalingGroup") => self.create_group(call),
            (AutoScaling, "DeleteAutoScalingGroup") => self.delete_group(call),
            (Ec2, "DescribeInstanceTypes") => ec2::describe_instance_types(call),
            (Ec2, "DescribeLaunchTemplateVersions") => self.describe_launch_template_versions(call),
            (Eks, "DescribeNodegroup") => self.describe_nodegroup(call),
            (_, action) => Err(AwsError::unsupported(format!("the AWS action {action}"))),
        }?;
        Ok(query::reply_body(call, result))
    }

    pub fn add_launch_template(&mut self, name: &str, instance_type: &'static InstanceType) {
        self.unsynced = self.emulated;
        self.launch_templates.insert(name.to_owned(), instance_type);
    }

    pub fn add_group(&mut self, group: Group) -> AwsResult<&mut Group> {
        self.unsynced = self.emulated;
        if self.groups.contains_key(&group.name) {
            return Err(AwsError::new(
                "AlreadyExists",
                format!("A group with the name {} already exists", group.name),
            ));
        }
        if self.groups.len() >= self.group_quota {
            return Err(AwsError::new(
                "LimitExceeded",
                format!("You may not have more than {} Auto Scaling groups", self.group_quota),
            ));
        }
        Ok(self.groups.entry(group.name.clone()).or_insert(group))
    }

    pub fn group(&self, name: &str) -> Option<&Group> {
        self.groups.get(name)
    }

    pub fn group_mut(&mut self, name: &str) -> AwsResult<&mut Group> {
        self.unsynced = self.emulated;
        let unknown = || AwsError::validation(format!("AutoScalingGroup name not found - {name}"));
        self.groups.get_mut(name).ok_or_else(unknown)
    }

    /// The facts that the trace has yet to record.
    pub fn take_journal(&mut self) -> Vec<Event> {
        let mut facts = std::mem::take(&mut self.journal);
        self.groups.values_mut().for_each(|group| facts.append(&mut group.journal));
        facts
    }

    /// The group that lists an instance.
    pub fn group_with(&mut self, id: &str) -> AwsResult<&mut Group> {
        self.unsynced = self.emulated;
        self.groups.values_mut().find(|group| group.instance(id).is_some()).ok_or_else(|| {
            AwsError::validation(format!(
                "Instance Id not found - No managed instance found for instance ID: {id}"
            ))
        })
    }
}
