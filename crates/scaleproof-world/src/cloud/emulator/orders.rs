//! Bringing an emulator into line with what the front end has accepted.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_autoscaling::types::{
    LaunchTemplate, LaunchTemplateOverrides, LaunchTemplateSpecification, MixedInstancesPolicy, Tag,
};

use super::client::{Account, sent};
use crate::BackendError;
use crate::cloud::change::MOST_IDS_TO_PROTECT;
use crate::cloud::{Cloud, Group, InstanceType, LaunchSource, ec2};

/// What the emulator holds. Things are entered before they are made, so that none is left behind.
#[derive(Default)]
pub(super) struct Held {
    pub groups: BTreeMap<String, HeldGroup>,
    configurations: BTreeSet<String>,
    templates: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct HeldGroup {
    /// Whether each instance is protected.
    pub instances: BTreeMap<String, bool>,
    tags: BTreeMap<String, String>,
    max: usize,
}

pub(super) enum Order {
    CreateTemplate(String, &'static InstanceType),
    Group(String, Change),
}

pub(super) enum Change {
    Create { max: usize, zone: String, source: LaunchSource, instance_type: &'static InstanceType },
    Tag(BTreeMap<String, String>),
    SetMaximum(usize),
    Terminate(String),
    Protect(Vec<String>, bool),
    Launch(usize),
    Delete,
}

impl Held {
    pub fn next_order(&self, cloud: &Cloud) -> Option<Order> {
        let mut templates = cloud.launch_templates.iter();
        if let Some((name, kind)) = templates.find(|(name, _)| !self.templates.contains(*name)) {
            return Some(Order::CreateTemplate(name.clone(), kind));
        }
        if let Some(name) = self.groups.keys().find(|name| !cloud.groups.contains_key(*name)) {
            return Some(Order::Group(name.clone(), Change::Delete));
        }
        cloud.groups.values().find_map(|group| {
            let change = match self.groups.get(&group.name) {
                Some(held) => held.difference(group)?,
                None => Change::Create {
                    max: group.size().max,
                    zone: group.traits.zone.clone(),
                    source: group.source.clone(),
                    instance_type: group.instance_type,
                },
            };
            Some(Order::Group(group.name.clone(), change))
        })
    }

    /// Returns the group and ids of any instances that the emulator launched.
    pub async fn carry_out(
        &mut self,
        order: Order,
        account: &Account,
    ) -> Result<Option<(String, Vec<String>)>, BackendError> {
        let (name, change) = match order {
            Order::Group(name, change) => (name, change),
            Order::CreateTemplate(name, instance_type) => {
                self.templates.insert(name.clone());
                let fields = [
                    ("LaunchTemplateName", name.as_str()),
                    ("LaunchTemplateData.ImageId", ec2::IMAGE_ID),
                    ("LaunchTemplateData.InstanceType", instance_type.name),
                ];
                return account.ec2("CreateLaunchTemplate", &fields).await.map(|()| None);
            }
        };
        let (api, held) = (&account.autoscaling, self.groups.entry(name.clone()).or_default());
        match change {
            Change::Create { max, zone, source, instance_type } => {
                if matches!(source, LaunchSource::Configuration)
                    && self.configurations.insert(name.clone())
                {
                    account.create_configuration(&name, instance_type).await?;
                }
                create_group(account, &name, max, &zone, &source, instance_type).await?;
                held.max = max;
            }
            Change::SetMaximum(max) => {
                let call = api.update_auto_scaling_group().auto_scaling_group_name(&name);
                sent("UpdateAutoScalingGroup", call.max_size(size(max)).send()).await?;
                held.max = max;
            }
            Change::Tag(tags) => {
                let sent_tags = tags.iter().map(|(key, value)| {
                    let tag = Tag::builder().resource_type("auto-scaling-group").resource_id(&name);
                    tag.key(key).value(value).propagate_at_launch(false).build()
                });
                let call = api.create_or_update_tags().set_tags(Some(sent_tags.collect()));
                sent("CreateOrUpdateTags", call.send()).await?;
                held.tags = tags;
            }
            Change::Terminate(id) => {
                let call = (api.terminate_instance_in_auto_scaling_group().instance_id(&id))
                    .should_decrement_desired_capacity(true);
                sent("TerminateInstanceInAutoScalingGroup", call.send()).await?;
                held.instances.remove(&id);
            }
            Change::Protect(ids, protected) => {
                let call = (api.set_instance_protection().auto_scaling_group_name(&name))
                    .set_instance_ids(Some(ids.clone()))
                    .protected_from_scale_in(protected);
                sent("SetInstanceProtection", call.send()).await?;
                held.instances.extend(ids.into_iter().map(|id| (id, protected)));
            }
            Change::Launch(count) => {
                let ids = held.launch(account, &name, count).await?;
                return Ok(Some((name, ids)));
            }
            Change::Delete => {
                delete_group(account, &name).await?;
                self.groups.remove(&name);
            }
        }
        Ok(None)
    }

    /// Tries everything, since the last thing entered may never have been made.
    pub async fn clear(self, account: &Account) -> Result<(), BackendError> {
        let mut outcome = Ok(());
        for name in self.groups.keys() {
            outcome = outcome.and(delete_group(account, name).await);
        }
        for name in &self.configurations {
            outcome = outcome.and(account.delete_configuration(name).await);
        }
        for name in &self.templates {
            let fields = [("LaunchTemplateName", name.as_str())];
            outcome = outcome.and(account.ec2("DeleteLaunchTemplate", &fields).await);
        }
        outcome
    }
}

impl HeldGroup {
    fn difference(&self, group: &Group) -> Option<Change> {
        if self.tags != group.tags {
            return Some(Change::Tag(group.tags.clone()));
        }
        let live = group.instances().iter().filter(|instance| instance.is_live());
        let live: BTreeMap<_, _> = live.map(|each| (&each.id, each.protected)).collect();
        if let Some(id) = self.instances.keys().find(|id| !live.contains_key(id)) {
            return Some(Change::Terminate(id.clone()));
        }
        if self.max != group.size().max {
            return Some(Change::SetMaximum(group.size().max));
        }
        for protected in [true, false] {
            let differing = (self.instances.iter())
                .filter(|(id, held)| **held != protected && live.get(id) == Some(&protected));
            let ids: Vec<_> =
                differing.take(MOST_IDS_TO_PROTECT).map(|(id, _)| id.clone()).collect();
            if !ids.is_empty() {
                return Some(Change::Protect(ids, protected));
            }
        }
        (!group.awaited.is_empty()).then_some(Change::Launch(group.awaited.len()))
    }

    async fn launch(
        &mut self,
        account: &Account,
        group: &str,
        count: usize,
    ) -> Result<Vec<String>, BackendError> {
        let api = &account.autoscaling;
        let call = (api.set_desired_capacity().auto_scaling_group_name(group))
            .desired_capacity(size(self.instances.len() + count));
        sent("SetDesiredCapacity", call.send()).await?;
        let call = api.describe_auto_scaling_groups().auto_scaling_group_names(group);
        let reply = sent("DescribeAutoScalingGroups", call.send()).await?;
        let listed = reply.auto_scaling_groups().iter().flat_map(|group| group.instances());
        let ids: Vec<_> = (listed.filter_map(|instance| instance.instance_id.clone()))
            .filter(|id| !self.instances.contains_key(id))
            .collect();
        if ids.len() != count {
            return Err(BackendError::new(format!(
                "the emulator launched {} instances in group {group}, and {count} were ordered",
                ids.len()
            )));
        }
        self.instances.extend(ids.iter().map(|id| (id.clone(), false)));
        Ok(ids)
    }
}

/// The emulator's minimum is zero, so that a group can fall short of the real one.
async fn create_group(
    account: &Account,
    name: &str,
    max: usize,
    zone: &str,
    source: &LaunchSource,
    instance_type: &InstanceType,
) -> Result<(), BackendError> {
    let call = (account.autoscaling.create_auto_scaling_group().auto_scaling_group_name(name))
        .min_size(0)
        .max_size(size(max))
        .desired_capacity(0)
        .termination_policies("OldestInstance")
        .availability_zones(zone);
    let template = |name: &str| {
        LaunchTemplateSpecification::builder()
            .launch_template_name(name)
            .version("$Default")
            .build()
    };
    let call = match source {
        LaunchSource::Configuration => call.launch_configuration_name(name),
        LaunchSource::Template(name) => call.launch_template(template(name)),
        LaunchSource::Mixed(name) => {
            let choice = LaunchTemplateOverrides::builder().instance_type(instance_type.name);
            let launch = LaunchTemplate::builder()
                .launch_template_specification(template(name))
                .overrides(choice.build());
            let policy = MixedInstancesPolicy::builder().launch_template(launch.build());
            call.mixed_instances_policy(policy.build())
        }
    };
    sent("CreateAutoScalingGroup", call.send()).await.map(drop)
}

async fn delete_group(account: &Account, name: &str) -> Result<(), BackendError> {
    let call = account.autoscaling.delete_auto_scaling_group().auto_scaling_group_name(name);
    sent("DeleteAutoScalingGroup", call.force_delete(true).send()).await.map(drop)
}

fn size(count: usize) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}
