//! Reading groups, their launches and their machines.

use std::collections::BTreeMap;

use aws_sdk_autoscaling::operation::describe_auto_scaling_groups::builders::DescribeAutoScalingGroupsFluentBuilder;
use aws_sdk_autoscaling::types::{self, AutoScalingGroup, Filter, ScalingActivityStatusCode};
use jiff::Timestamp;
use scaleproof_fit::Name;
use scaleproof_planner::{Group, Instance, InstanceState, Launch, Machine};

use super::{Action, Cloud, CloudError, Selection};
use crate::options::Bounds;

const GROUPS_PER_PAGE: i32 = 100;
/// AWS takes as many names as a page may hold.
const NAMES_PER_CALL: usize = 100;

/// A group, with the parts of its description that the planner has no use for.
pub(crate) struct Described {
    pub(crate) group: Group,
    pub(crate) machine: Option<MachineSource>,
    pub(crate) placement: Placement,
    /// Whether desired capacity is in other units than instances.
    pub(crate) weighted: bool,
}

/// Where a group's instance type is stated.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MachineSource {
    InstanceType(String),
    LaunchTemplate { name: Option<String>, id: Option<String>, version: String },
    LaunchConfiguration(String),
}

/// Where a group launches its instances.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Placement {
    /// Subnet ids, separated by commas.
    Subnets(String),
    Zones(Vec<String>),
}

impl Cloud {
    /// Every group that the flags select, in order of name.
    pub(crate) async fn managed_groups(
        &self,
        with_instances: bool,
    ) -> Result<Vec<Described>, CloudError> {
        let only_if_not = (!with_instances).then_some(false);
        let request =
            || self.autoscaling.describe_auto_scaling_groups().set_include_instances(only_if_not);
        let names: Vec<_> = self.selection.named.keys().cloned().collect();
        let by_name = names
            .chunks(NAMES_PER_CALL)
            .map(|names| request().set_auto_scaling_group_names(Some(names.to_vec())));
        let by_tags = self
            .selection
            .tag_queries
            .iter()
            .map(|query| request().set_filters(Some(query.0.iter().map(tag_filter).collect())));
        let requests: Vec<_> = by_name.chain(by_tags).collect();

        let mut groups = BTreeMap::new();
        for request in requests {
            for described in self.describe(request).await? {
                groups.insert(described.group.name.clone(), described);
            }
        }
        Ok(groups.into_values().collect())
    }

    /// One group as it is now, if it still exists.
    pub(crate) async fn group(&self, name: &str) -> Result<Option<Group>, CloudError> {
        let request =
            self.autoscaling.describe_auto_scaling_groups().auto_scaling_group_names(name);
        let groups = self.describe(request).await?;
        Ok(groups.into_iter().map(|described| described.group).find(|group| &*group.name == name))
    }

    /// The finished launches on the first page of a group's activities.
    pub(crate) async fn launches(&self, group: &str) -> Result<Vec<Launch>, CloudError> {
        let request = self.autoscaling.describe_scaling_activities().auto_scaling_group_name(group);
        let reply =
            self.pacer.read(Action::DescribeScalingActivities, || request.clone().send()).await?;
        Ok(reply.activities().iter().filter_map(launch).collect())
    }

    /// The machine that `source` stands for, if it names one instance type that EC2 knows.
    pub(crate) async fn machine(
        &self,
        source: &MachineSource,
    ) -> Result<Option<Machine>, CloudError> {
        let instance_type = match source {
            MachineSource::InstanceType(name) => Some(name.clone()),
            MachineSource::LaunchTemplate { name, id, version } => {
                self.ec2.template_instance_type(name.as_deref(), id.as_deref(), version).await?
            }
            MachineSource::LaunchConfiguration(name) => {
                let request = self
                    .autoscaling
                    .describe_launch_configurations()
                    .launch_configuration_names(name);
                let send = || request.clone().send();
                let reply = self.pacer.read(Action::DescribeLaunchConfigurations, send).await?;
                reply.launch_configurations().first().and_then(|c| c.instance_type.clone())
            }
        };
        match instance_type {
            Some(name) => self.ec2.machine(&name).await,
            None => Ok(None),
        }
    }

    async fn describe(
        &self,
        request: DescribeAutoScalingGroupsFluentBuilder,
    ) -> Result<Vec<Described>, CloudError> {
        let (mut request, mut groups) = (request.max_records(GROUPS_PER_PAGE), Vec::new());
        loop {
            let send = || request.clone().send();
            let page = self.pacer.read(Action::DescribeAutoScalingGroups, send).await?;
            let described = page.auto_scaling_groups().iter();
            groups.extend(described.filter_map(|group| self.selection.convert(group)));
            // A page may be short, or even empty, and still have another after it.
            match page.next_token.filter(|token| !token.is_empty()) {
                None => return Ok(groups),
                token if token == *request.get_next_token() => {
                    return Err(CloudError::Uncertain("a page names itself as the next".into()));
                }
                token => request = request.set_next_token(token),
            }
        }
    }
}

fn tag_filter((key, value): &(String, Option<String>)) -> Filter {
    match value {
        Some(value) => Filter::builder().name(format!("tag:{key}")).values(value).build(),
        None => Filter::builder().name("tag-key").values(key).build(),
    }
}

impl Selection {
    /// `None` if the description lacks the name or a size, without which nothing can be decided.
    pub(crate) fn convert(&self, asg: &AutoScalingGroup) -> Option<Described> {
        let name = asg.auto_scaling_group_name()?;
        let size = |size: Option<i32>| u32::try_from(size?).ok();
        let flag = self.named.get(name).copied().unwrap_or(Bounds { min: 0, max: u32::MAX });
        let tags = asg
            .tags()
            .iter()
            .filter_map(|tag| Some((tag.key.clone()?, tag.value.clone().unwrap_or_default())));
        let overrides = asg
            .mixed_instances_policy()
            .and_then(|p| p.launch_template())
            .map_or(&[][..], |t| t.overrides());
        Some(Described {
            group: Group {
                name: name.into(),
                min: size(asg.min_size())?.max(flag.min),
                max: size(asg.max_size())?.min(flag.max),
                desired: size(asg.desired_capacity())?,
                instances: asg.instances().iter().filter_map(instance).collect(),
                zones: asg
                    .availability_zones()
                    .iter()
                    .map(|zone| Name::from(zone.as_str()))
                    .collect(),
                tags: tags.collect(),
                // AWS sets a status only during deletion.
                being_deleted: asg.status().is_some_and(|status| !status.is_empty()),
                ..Group::default()
            },
            machine: match overrides.first() {
                Some(first) => first.instance_type.clone().map(MachineSource::InstanceType),
                None => launch_source(asg),
            },
            placement: match asg.vpc_zone_identifier().filter(|subnets| !subnets.is_empty()) {
                Some(subnets) => Placement::Subnets(subnets.to_owned()),
                None => Placement::Zones(asg.availability_zones().to_vec()),
            },
            weighted: asg.desired_capacity_type().is_some_and(|unit| unit != "units")
                || overrides
                    .iter()
                    .any(|o| o.weighted_capacity().is_some_and(|weight| weight != "1")),
        })
    }
}

fn launch_source(asg: &AutoScalingGroup) -> Option<MachineSource> {
    let mixed = || asg.mixed_instances_policy()?.launch_template()?.launch_template_specification();
    match asg.launch_template().or_else(mixed) {
        Some(template) => Some(MachineSource::LaunchTemplate {
            name: template.launch_template_name.clone(),
            id: template.launch_template_id.clone(),
            version: template.version().unwrap_or("$Default").to_owned(),
        }),
        None => asg.launch_configuration_name.clone().map(MachineSource::LaunchConfiguration),
    }
}

fn instance(instance: &types::Instance) -> Option<Instance> {
    let state = match instance.lifecycle_state().map_or("", |state| state.as_str()) {
        "InService" => InstanceState::InService,
        state if state.starts_with("Pending") => InstanceState::Pending,
        state if state.starts_with("Terminat") => InstanceState::Terminating,
        _ => InstanceState::Other,
    };
    Some(Instance {
        id: instance.instance_id()?.into(),
        state,
        protected: instance.protected_from_scale_in() == Some(true),
    })
}

pub(crate) fn launch(activity: &types::Activity) -> Option<Launch> {
    if activity.description().is_some_and(|text| text.starts_with("Terminating")) {
        return None;
    }
    let failed = match activity.status_code()? {
        ScalingActivityStatusCode::Failed => true,
        ScalingActivityStatusCode::Successful => false,
        _ => return None,
    };
    let started = Timestamp::from_nanosecond(activity.start_time()?.as_nanos()).ok()?;
    Some(Launch { started, failed })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stricter_bounds_apply_and_only_live_instances_count() {
        let mut asg = AutoScalingGroup::builder()
            .auto_scaling_group_name("a")
            .min_size(3)
            .max_size(9)
            .desired_capacity(4);
        for state in ["Pending:Wait", "InService", "Terminating:Proceed", "Standby", "Novel"] {
            asg = asg.instances(
                types::Instance::builder().instance_id(state).lifecycle_state(state.into()).build(),
            );
        }
        let named = BTreeMap::from([("a".to_owned(), Bounds { min: 1, max: 5 })]);
        let group =
            Selection { named, ..Selection::default() }.convert(&asg.build()).unwrap().group;
        assert_eq!((group.min, group.max, group.live(), group.placeholders()), (3, 5, 2, 2));
    }
}
