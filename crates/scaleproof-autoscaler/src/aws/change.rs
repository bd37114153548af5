//! Changing groups and their instances.

use aws_sdk_autoscaling::types::{
    LaunchTemplate, LaunchTemplateOverrides, LaunchTemplateSpecification, MixedInstancesPolicy, Tag,
};
use scaleproof_fit::Name;
use scaleproof_planner::{GroupCreation, OWNER_TAG};

use super::{Action, Cloud, CloudError, Placement};

const INSTANCES_PER_PROTECTION_CALL: usize = 50;

/// All that it takes to create a group.
pub(crate) struct NewGroup<'a> {
    pub(crate) planned: &'a GroupCreation,
    pub(crate) launch_template: &'a str,
    pub(crate) cluster_name: &'a str,
    pub(crate) placement: Placement,
}

impl Cloud {
    /// The caller has taken its turn, and has read the group since.
    pub(crate) async fn set_desired(&self, group: &str, desired: u32) -> Result<(), CloudError> {
        let request = (self.autoscaling.set_desired_capacity())
            .auto_scaling_group_name(group)
            .desired_capacity(size(desired))
            .honor_cooldown(false);
        self.pacer.write_now(Action::SetDesiredCapacity, request.send()).await.map(drop)
    }

    /// Succeeds too if the instance has already left its group.
    pub(crate) async fn terminate(
        &self,
        instance: &str,
        decrement: bool,
    ) -> Result<(), CloudError> {
        let request = (self.autoscaling.terminate_instance_in_auto_scaling_group())
            .instance_id(instance)
            .should_decrement_desired_capacity(decrement);
        done_if_not_found(
            self.pacer.write(Action::TerminateInstanceInAutoScalingGroup, request.send()).await,
        )
    }

    pub(crate) async fn set_protection(
        &self,
        group: &str,
        instances: &[Name],
        protected: bool,
    ) -> Result<(), CloudError> {
        for batch in instances.chunks(INSTANCES_PER_PROTECTION_CALL) {
            let request = (self.autoscaling.set_instance_protection())
                .auto_scaling_group_name(group)
                .set_instance_ids(Some(batch.iter().map(Name::to_string).collect()))
                .protected_from_scale_in(protected);
            self.pacer.write(Action::SetInstanceProtection, request.send()).await?;
        }
        Ok(())
    }

    pub(crate) async fn create_group(&self, new: NewGroup<'_>) -> Result<(), CloudError> {
        let template = LaunchTemplateSpecification::builder()
            .launch_template_name(new.launch_template)
            .version("$Default");
        let instance_type =
            LaunchTemplateOverrides::builder().instance_type(&*new.planned.instance_type);
        let launch = LaunchTemplate::builder()
            .launch_template_specification(template.build())
            .overrides(instance_type.build());
        let owner = Tag::builder().key(OWNER_TAG).value(new.cluster_name).propagate_at_launch(true);
        let request = (self.autoscaling.create_auto_scaling_group())
            .auto_scaling_group_name(&*new.planned.group)
            .mixed_instances_policy(
                MixedInstancesPolicy::builder().launch_template(launch.build()).build(),
            )
            .min_size(0)
            .max_size(size(new.planned.max))
            .desired_capacity(size(new.planned.desired))
            .tags(owner.build());
        let request = match new.placement {
            Placement::Subnets(subnets) => request.vpc_zone_identifier(subnets),
            Placement::Zones(zones) => request.set_availability_zones(Some(zones)),
        };
        self.pacer.write(Action::CreateAutoScalingGroup, request.send()).await.map(drop)
    }

    /// Never by force, so the cloud refuses if the group has gained an instance meanwhile.
    pub(crate) async fn delete_group(&self, group: &str) -> Result<(), CloudError> {
        let request = self.autoscaling.delete_auto_scaling_group().auto_scaling_group_name(group);
        done_if_not_found(self.pacer.write(Action::DeleteAutoScalingGroup, request.send()).await)
    }
}

fn size(count: u32) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

fn done_if_not_found<T>(reply: Result<T, CloudError>) -> Result<(), CloudError> {
    match reply {
        Err(error) if !error.is_not_found() => Err(error),
        _ => Ok(()),
    }
}
