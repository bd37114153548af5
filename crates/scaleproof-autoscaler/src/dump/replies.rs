//! The replies of AWS as its command line prints them.

use aws_sdk_autoscaling::primitives::DateTime;
use aws_sdk_autoscaling::types as sdk;
use jiff::Timestamp;
use scaleproof_planner::Machine;
use serde::Deserialize;

use crate::aws::machine;

/// The lists are required: output that was cut short or pared down must not read as a group with none.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Group {
    pub(super) auto_scaling_group_name: String,
    min_size: u32,
    max_size: u32,
    desired_capacity: u32,
    desired_capacity_type: Option<String>,
    availability_zones: Vec<String>,
    instances: Vec<Instance>,
    tags: Vec<Tag>,
    status: Option<String>,
    launch_configuration_name: Option<String>,
    launch_template: Option<TemplateReference>,
    mixed_instances_policy: Option<MixedPolicy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Instance {
    instance_id: String,
    lifecycle_state: String,
    protected_from_scale_in: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Tag {
    key: String,
    value: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TemplateReference {
    launch_template_id: Option<String>,
    launch_template_name: Option<String>,
    version: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MixedPolicy {
    launch_template: MixedTemplate,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MixedTemplate {
    launch_template_specification: Option<TemplateReference>,
    #[serde(default)]
    overrides: Vec<Override>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Override {
    instance_type: Option<String>,
    weighted_capacity: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Activity {
    pub(super) auto_scaling_group_name: String,
    description: Option<String>,
    status_code: String,
    start_time: Timestamp,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct TemplateVersion {
    pub(super) launch_template_id: Option<String>,
    pub(super) launch_template_name: Option<String>,
    pub(super) version_number: u64,
    #[serde(default)]
    pub(super) default_version: bool,
    pub(super) launch_template_data: TemplateData,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct TemplateData {
    pub(super) instance_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct LaunchConfiguration {
    pub(super) launch_configuration_name: String,
    pub(super) instance_type: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct InstanceType {
    instance_type: String,
    v_cpu_info: CpuInfo,
    memory_info: MemoryInfo,
    #[serde(default)]
    processor_info: ProcessorInfo,
    #[serde(default)]
    gpu_info: GpuInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct CpuInfo {
    default_v_cpus: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MemoryInfo {
    size_in_mi_b: u32,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct ProcessorInfo {
    supported_architectures: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct GpuInfo {
    gpus: Vec<Gpus>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Gpus {
    manufacturer: Option<String>,
    count: Option<u32>,
}

impl From<Group> for sdk::AutoScalingGroup {
    fn from(group: Group) -> Self {
        let instances = group.instances.into_iter().map(|instance| {
            (sdk::Instance::builder().instance_id(instance.instance_id))
                .lifecycle_state(instance.lifecycle_state.as_str().into())
                .set_protected_from_scale_in(instance.protected_from_scale_in)
                .build()
        });
        let tags = (group.tags.into_iter())
            .map(|tag| sdk::TagDescription::builder().key(tag.key).set_value(tag.value).build());
        Self::builder()
            .auto_scaling_group_name(group.auto_scaling_group_name)
            .min_size(group.min_size.try_into().unwrap_or(i32::MAX))
            .max_size(group.max_size.try_into().unwrap_or(i32::MAX))
            .desired_capacity(group.desired_capacity.try_into().unwrap_or(i32::MAX))
            .set_desired_capacity_type(group.desired_capacity_type)
            .set_availability_zones(Some(group.availability_zones))
            .set_instances(Some(instances.collect()))
            .set_tags(Some(tags.collect()))
            .set_status(group.status)
            .set_launch_configuration_name(group.launch_configuration_name)
            .set_launch_template(group.launch_template.map(Into::into))
            .set_mixed_instances_policy(group.mixed_instances_policy.map(Into::into))
            .build()
    }
}

impl From<TemplateReference> for sdk::LaunchTemplateSpecification {
    fn from(template: TemplateReference) -> Self {
        (Self::builder().set_launch_template_id(template.launch_template_id))
            .set_launch_template_name(template.launch_template_name)
            .set_version(template.version)
            .build()
    }
}

impl From<MixedPolicy> for sdk::MixedInstancesPolicy {
    fn from(MixedPolicy { launch_template }: MixedPolicy) -> Self {
        let overrides = launch_template.overrides.into_iter().map(|each| {
            (sdk::LaunchTemplateOverrides::builder().set_instance_type(each.instance_type))
                .set_weighted_capacity(each.weighted_capacity)
                .build()
        });
        let template = sdk::LaunchTemplate::builder()
            .set_launch_template_specification(
                launch_template.launch_template_specification.map(Into::into),
            )
            .set_overrides(Some(overrides.collect()));
        Self::builder().launch_template(template.build()).build()
    }
}

impl From<Activity> for sdk::Activity {
    fn from(activity: Activity) -> Self {
        (Self::builder().set_description(activity.description))
            .status_code(activity.status_code.as_str().into())
            .start_time(DateTime::from_millis(activity.start_time.as_millisecond()))
            .build()
    }
}

impl From<InstanceType> for Machine {
    fn from(described: InstanceType) -> Self {
        machine(
            &described.instance_type,
            (described.v_cpu_info.default_v_cpus, described.memory_info.size_in_mi_b),
            &described.processor_info.supported_architectures,
            described.gpu_info.gpus.into_iter().map(|gpus| (gpus.manufacturer, gpus.count)),
        )
    }
}
