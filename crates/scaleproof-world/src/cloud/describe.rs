//! Auto Scaling's read actions.

use serde_json::{Value, json};

use super::group::{Activity, Group, LaunchSource};
use super::{ACCOUNT, AwsError, AwsResult, Cloud, REGION, ec2};
use crate::clock::aws_time;
use crate::trace::{AwsCall, InstanceFact};

const DEFAULT_PAGE: usize = 50;

impl Cloud {
    pub(super) fn describe_groups(&self, call: &AwsCall) -> AwsResult<Value> {
        call.accept_only(&[
            "AutoScalingGroupNames",
            "Filters",
            "IncludeInstances",
            "MaxRecords",
            "NextToken",
        ])?;
        let names = call.list("AutoScalingGroupNames.member");
        let most_names = call.parsed("MaxRecords")?.unwrap_or(0).max(DEFAULT_PAGE);
        if names.len() > most_names {
            return Err(AwsError::validation(format!(
                "The number of group names that may be passed in is limited to {most_names}"
            )));
        }
        let filters = call.structures("Filters.member", "Name");
        let filters = filters.iter().map(|(prefix, name)| {
            TagFilter::new(name, call.list(&format!("{prefix}.Values.member")))
        });
        let filters = filters.collect::<AwsResult<Vec<_>>>()?;
        let with_instances = call.parsed("IncludeInstances")?.unwrap_or(true);

        let selected = self.groups.values().filter(|group| {
            (names.is_empty() || names.contains(&group.name.as_str()))
                && filters.iter().all(|filter| filter.matches(group))
        });
        let (groups, token) = self.page(call, selected)?;
        let groups: Vec<_> =
            groups.into_iter().map(|group| describe_group(group, with_instances)).collect();
        let mut result = json!({"NextToken": token});
        result["AutoScalingGroups"] = groups.into();
        Ok(result)
    }

    /// An emulator answers these reads itself, with tokens of its own.
    fn page<T>(
        &self,
        call: &AwsCall,
        items: impl Iterator<Item = T>,
    ) -> AwsResult<(Vec<T>, Option<String>)> {
        match self.emulated {
            true => call.page_size(DEFAULT_PAGE).map(|_| (Vec::new(), None)),
            false => call.page(items, DEFAULT_PAGE),
        }
    }

    pub(super) fn describe_activities(&mut self, call: &AwsCall) -> AwsResult<Value> {
        call.accept_only(&["AutoScalingGroupName", "MaxRecords", "NextToken"])?;
        let name = call
            .group()
            .ok_or_else(|| AwsError::unsupported("the activities of all groups at once"))?;
        let (activities, token) = call.page(self.group_mut(name)?.activities(), 100)?;
        let activities: Vec<_> =
            activities.into_iter().map(|activity| describe_activity(name, activity)).collect();
        Ok(json!({"Activities": activities, "NextToken": token}))
    }

    pub(super) fn describe_launch_configurations(&self, call: &AwsCall) -> AwsResult<Value> {
        call.accept_only(&["LaunchConfigurationNames", "MaxRecords", "NextToken"])?;
        let names = call.list("LaunchConfigurationNames.member");
        let selected = self.groups.values().filter(|group| {
            matches!(group.source, LaunchSource::Configuration)
                && (names.is_empty() || names.contains(&group.name.as_str()))
        });
        let (groups, token) = self.page(call, selected)?;
        let describe = |group: &Group| {
            json!({
                "LaunchConfigurationName": group.name,
                "InstanceType": group.instance_type.name,
                "ImageId": ec2::IMAGE_ID,
                "CreatedTime": aws_time(group.created),
            })
        };
        Ok(
            json!({"LaunchConfigurations": groups.into_iter().map(describe).collect::<Vec<_>>(), "NextToken": token}),
        )
    }
}

/// A group matches if one of its tags has one of the values in the tested position.
struct TagFilter<'a> {
    tested: Tested<'a>,
    values: Vec<&'a str>,
}

enum Tested<'a> {
    AnyKey,
    AnyValue,
    ValueOf(&'a str),
}

impl<'a> TagFilter<'a> {
    fn new(name: &'a str, values: Vec<&'a str>) -> AwsResult<Self> {
        let tested = match (name, name.strip_prefix("tag:")) {
            ("tag-key", _) => Tested::AnyKey,
            ("tag-value", _) => Tested::AnyValue,
            (_, Some(key)) => Tested::ValueOf(key),
            _ => return Err(AwsError::validation(format!("The filter {name} is not valid"))),
        };
        Ok(Self { tested, values })
    }

    fn matches(&self, group: &Group) -> bool {
        group.tags.iter().any(|(key, value)| match self.tested {
            Tested::AnyKey => self.values.contains(&key.as_str()),
            Tested::AnyValue => self.values.contains(&value.as_str()),
            Tested::ValueOf(wanted) => key == wanted && self.values.contains(&value.as_str()),
        })
    }
}

fn describe_group(group: &Group, with_instances: bool) -> Value {
    let (name, size) = (&group.name, group.size());
    let tags = group.tags.iter().map(|(key, value)| {
        json!({"Key": key, "Value": value, "ResourceId": name, "ResourceType": "auto-scaling-group", "PropagateAtLaunch": false})
    });
    let instances = (group.instances().iter().filter(|_| with_instances))
        .map(|instance| describe_instance(group, instance));
    let mut description = json!({
        "AutoScalingGroupName": name,
        "AutoScalingGroupARN": format!("arn:aws:autoscaling:{REGION}:{ACCOUNT}:autoScalingGroup:0:autoScalingGroupName/{name}"),
        "MinSize": size.min,
        "MaxSize": size.max,
        "DesiredCapacity": size.desired,
        "AvailabilityZones": [group.traits.zone],
        "CreatedTime": aws_time(group.created),
        "DefaultCooldown": 300,
        "HealthCheckType": "EC2",
        "NewInstancesProtectedFromScaleIn": false,
        "TerminationPolicies": ["OldestInstance"],
    });
    description["Tags"] = tags.collect();
    description["Instances"] = instances.collect();
    let template = |name: &str| json!({"LaunchTemplateId": ec2::template_id(name), "LaunchTemplateName": name, "Version": "$Default"});
    match &group.source {
        LaunchSource::Configuration => description["LaunchConfigurationName"] = json!(name),
        LaunchSource::Template(name) => description["LaunchTemplate"] = template(name),
        LaunchSource::Mixed(name) => {
            description["MixedInstancesPolicy"] = json!({"LaunchTemplate": {
                "LaunchTemplateSpecification": template(name),
                "Overrides": [{"InstanceType": group.instance_type.name}],
            }});
        }
    }
    description
}

pub(super) fn describe_instance(group: &Group, instance: &InstanceFact) -> Value {
    json!({
        "InstanceId": instance.id,
        "InstanceType": group.instance_type.name,
        "AvailabilityZone": group.traits.zone,
        "HealthStatus": "Healthy",
        "LifecycleState": instance.state,
        "ProtectedFromScaleIn": instance.protected,
    })
}

pub(super) fn describe_activity(group: &str, activity: &Activity) -> Value {
    json!({
        "ActivityId": format!("00000000-0000-4000-8000-{:012x}", activity.number),
        "AutoScalingGroupName": group,
        "Cause": "The group's instances differed from its desired capacity, or a user asked.",
        "Description": activity.description,
        "StartTime": aws_time(activity.started),
        "EndTime": aws_time(activity.started),
        "Progress": 100,
        "StatusCode": if activity.failure.is_some() { "Failed" } else { "Successful" },
        "StatusMessage": activity.failure,
    })
}
