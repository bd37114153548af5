//! The two EC2 actions that tell an autoscaler how large a group's instances are.

use serde_json::{Value, json};

use super::{AwsError, AwsResult, Cloud, InstanceType};
use crate::trace::AwsCall;

pub(super) const IMAGE_ID: &str = "ami-00000000000000000";

/// A stable id for a launch template.
pub(super) fn template_id(name: &str) -> String {
    let hash =
        name.bytes().fold(0_u64, |hash, byte| hash.wrapping_mul(131).wrapping_add(byte.into()));
    format!("lt-{hash:017x}")
}

pub(super) fn describe_instance_types(call: &AwsCall) -> AwsResult<Value> {
    call.accept_only(&["InstanceType", "MaxResults"])?;
    let names = call.list("InstanceType");
    if let Some(name) = names.iter().find(|name| InstanceType::named(name).is_none()) {
        return Err(AwsError::unsupported(format!("the instance type {name}")));
    }
    let types = InstanceType::ALL
        .iter()
        .filter(|each| names.is_empty() || names.contains(&each.name))
        .map(|each| {
            json!({
                "instanceType": each.name,
                "vCpuInfo": {"defaultVCpus": each.cpus},
                "memoryInfo": {"sizeInMiB": each.memory_mib},
                "processorInfo": {"supportedArchitectures": [if each.arm { "arm64" } else { "x86_64" }]},
                "gpuInfo": (each.gpus > 0).then(|| json!({"gpus": [{"manufacturer": "NVIDIA", "count": each.gpus}]})),
            })
        });
    Ok(json!({"instanceTypeSet": types.collect::<Value>()}))
}

impl Cloud {
    /// Each template has one version, which is both its default and its latest.
    pub(super) fn describe_launch_template_versions(&self, call: &AwsCall) -> AwsResult<Value> {
        call.accept_only(&["LaunchTemplateId", "LaunchTemplateName", "LaunchTemplateVersion"])?;
        let (name, instance_type) = self.launch_template(call, "")?;
        if call
            .list("LaunchTemplateVersion")
            .iter()
            .any(|version| !["1", "$Default", "$Latest"].contains(version))
        {
            return Err(AwsError::new(
                "InvalidLaunchTemplateId.VersionNotFound",
                "There is no such version",
            ));
        }
        Ok(json!({"launchTemplateVersionSet": [{
            "launchTemplateId": template_id(name),
            "launchTemplateName": name,
            "versionNumber": 1,
            "defaultVersion": true,
            "launchTemplateData": {"imageId": IMAGE_ID, "instanceType": instance_type.name},
        }]}))
    }

    /// The template that the call's fields under `prefix` name, by name or by id.
    pub(super) fn launch_template(
        &self,
        call: &AwsCall,
        prefix: &str,
    ) -> AwsResult<(&str, &'static InstanceType)> {
        let [wanted_name, wanted_id] =
            ["Name", "Id"].map(|field| call.get(&format!("{prefix}LaunchTemplate{field}")));
        self.launch_templates
            .iter()
            .find(|(name, _)| wanted_name == Some(name) || wanted_id == Some(&template_id(name)))
            .map(|(name, instance_type)| (name.as_str(), *instance_type))
            .ok_or_else(|| {
                AwsError::new(
                    "InvalidLaunchTemplateName.NotFoundException",
                    "The launch template does not exist",
                )
            })
    }
}
