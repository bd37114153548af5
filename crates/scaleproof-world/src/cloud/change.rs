//! Auto Scaling's write actions.

use std::time::Duration;

use serde_json::{Value, json};

use super::describe::describe_activity;
use super::{AwsError, AwsResult, Cloud, Group, InstanceType, LaunchSource};
use crate::trace::{AwsCall, Event, GroupFact, InstanceState};

pub(super) const MOST_IDS_TO_PROTECT: usize = 50;
/// A terminate that is repeated this soon still finds its instance. This does not shrink with the
/// clock, because an SDK's retry delays do not.
const SHORTEST_SHUTDOWN: Duration = Duration::from_secs(24);
/// Real quotas on instances stop a group long before this; here nothing else would.
const LARGEST_GROUP: usize = 50_000;

impl Cloud {
    pub(super) fn set_desired_capacity(&mut self, call: &AwsCall) -> AwsResult<Value> {
        call.accept_only(&["AutoScalingGroupName", "DesiredCapacity", "HonorCooldown"])?;
        self.group_mut(call.required("AutoScalingGroupName")?)?
            .set_desired(call.required_parsed("DesiredCapacity")?)?;
        Ok(Value::Null)
    }

    pub(super) fn terminate_instance(&mut self, call: &AwsCall) -> AwsResult<Value> {
        call.accept_only(&["InstanceId", "ShouldDecrementDesiredCapacity"])?;
        let (id, now) = (call.required("InstanceId")?, self.clock.now());
        self.terminated.retain(|_, (_, activity)| now < activity.started + SHORTEST_SHUTDOWN);
        if let Some((group, activity)) = self.terminated.get(id) {
            return Ok(json!({"Activity": describe_activity(group, activity)}));
        }
        let group = self.group_with(id)?;
        let activity =
            group.terminate(id, call.required_parsed("ShouldDecrementDesiredCapacity")?, now)?;
        let (reply, group) = (describe_activity(&group.name, &activity), group.name.clone());
        self.terminated.insert(id.to_owned(), (group, activity));
        Ok(json!({"Activity": reply}))
    }

    pub(super) fn set_instance_protection(&mut self, call: &AwsCall) -> AwsResult<Value> {
        call.accept_only(&["AutoScalingGroupName", "InstanceIds", "ProtectedFromScaleIn"])?;
        let protected = call.required_parsed("ProtectedFromScaleIn")?;
        let group = self.group_mut(call.required("AutoScalingGroupName")?)?;
        let ids = call.list("InstanceIds.member");
        if !(1..=MOST_IDS_TO_PROTECT).contains(&ids.len()) {
            return Err(AwsError::validation(format!(
                "Between 1 and {MOST_IDS_TO_PROTECT} instance ids are required"
            )));
        }
        if let Some(id) = ids
            .iter()
            .find(|id| group.instance(id).is_none_or(|each| each.state != InstanceState::InService))
        {
            return Err(AwsError::validation(format!(
                "The instance {id} is not in service in group {}",
                group.name
            )));
        }
        ids.into_iter()
            .for_each(|id| group.edit_instance(id, |instance| instance.protected = protected));
        Ok(json!({}))
    }

    pub(super) fn create_group(&mut self, call: &AwsCall) -> AwsResult<Value> {
        call.accept_only(&[
            "AutoScalingGroupName",
            "AvailabilityZones",
            "DesiredCapacity",
            "LaunchTemplate",
            "MaxSize",
            "MinSize",
            "MixedInstancesPolicy",
            "Tags",
            "VPCZoneIdentifier",
        ])?;
        if call.list("AvailabilityZones.member").is_empty()
            && call.get("VPCZoneIdentifier").is_none_or(str::is_empty)
        {
            return Err(AwsError::validation(
                "At least one Availability Zone or VPC Subnet is required.",
            ));
        }
        let (source, instance_type) = self.launch_source(call)?;
        let min = call.required_parsed("MinSize")?;
        let size = GroupFact {
            name: call.required("AutoScalingGroupName")?.to_owned(),
            min,
            max: call.required_parsed("MaxSize")?,
            desired: call.parsed("DesiredCapacity")?.unwrap_or(min),
        };
        if size.max > LARGEST_GROUP {
            return Err(AwsError::unsupported(format!(
                "groups of more than {LARGEST_GROUP} instances"
            )));
        }
        let mut group = Group::new(size, instance_type, source, self.clock.now())?;
        for (prefix, key) in call.structures("Tags.member", "Key") {
            group.tags.insert(
                key.to_owned(),
                call.get(&format!("{prefix}.Value")).unwrap_or("").to_owned(),
            );
        }
        self.add_group(group)?;
        Ok(Value::Null)
    }

    fn launch_source(&self, call: &AwsCall) -> AwsResult<(LaunchSource, &'static InstanceType)> {
        const POLICY: &str = "MixedInstancesPolicy.LaunchTemplate";
        let invalid = |error: AwsError| AwsError::validation(error.message);
        let Some(name) = call.get(&format!("{POLICY}.Overrides.member.1.InstanceType")) else {
            let (template, instance_type) =
                self.launch_template(call, "LaunchTemplate.").map_err(invalid)?;
            return Ok((LaunchSource::Template(template.to_owned()), instance_type));
        };
        let (template, _) = self
            .launch_template(call, &format!("{POLICY}.LaunchTemplateSpecification."))
            .map_err(invalid)?;
        let instance_type = InstanceType::named(name)
            .ok_or_else(|| AwsError::unsupported(format!("the instance type {name}")))?;
        Ok((LaunchSource::Mixed(template.to_owned()), instance_type))
    }

    pub(super) fn delete_group(&mut self, call: &AwsCall) -> AwsResult<Value> {
        call.accept_only(&["AutoScalingGroupName", "ForceDelete"])?;
        let force = call.parsed("ForceDelete")?.unwrap_or(false);
        self.remove_group(call.required("AutoScalingGroupName")?, force).map(|()| Value::Null)
    }

    pub fn remove_group(&mut self, name: &str, force: bool) -> AwsResult<()> {
        let now = self.clock.now();
        let group = self.group_mut(name)?;
        if !force && !group.instances().is_empty() {
            return Err(AwsError::new(
                "ResourceInUse",
                "You cannot delete an AutoScalingGroup while there are instances still in the group.",
            ));
        }
        for instance in group.instances().to_vec() {
            group.terminate(&instance.id, false, now)?;
            group.remove_instance(&instance.id);
        }
        let last_facts = std::mem::take(&mut group.journal);
        self.journal.extend(last_facts.into_iter().chain([Event::GroupGone(name.to_owned())]));
        self.groups.remove(name);
        Ok(())
    }
}
