//! The two EC2 calls that are needed, without the very large EC2 SDK.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use scaleproof_fit::Resources;
use scaleproof_planner::Machine;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::pace::Pacer;
use super::service::Service;
use super::{Action, CloudError};

pub(super) struct Ec2 {
    service: Service,
    pacer: Arc<Pacer>,
    /// A type never changes, and many groups launch the same one.
    machines: Mutex<BTreeMap<String, Machine>>,
}

impl Ec2 {
    pub(super) fn new(service: Service, pacer: Arc<Pacer>) -> Self {
        Self { service, pacer, machines: Mutex::default() }
    }

    pub(super) async fn machine(&self, instance_type: &str) -> Result<Option<Machine>, CloudError> {
        if let Some(known) = self.machines.lock().get(instance_type) {
            return Ok(Some(known.clone()));
        }
        let reply: InstanceTypes =
            self.query(Action::DescribeInstanceTypes, &[("InstanceType.1", instance_type)]).await?;
        let mut types = reply.instance_type_set.item.into_iter();
        let found = types.find(|found| found.instance_type == instance_type).map(Machine::from);
        self.machines.lock().extend(found.clone().map(|found| (instance_type.to_owned(), found)));
        Ok(found)
    }

    pub(super) async fn template_instance_type(
        &self,
        name: Option<&str>,
        id: Option<&str>,
        version: &str,
    ) -> Result<Option<String>, CloudError> {
        let template = match (name, id) {
            (Some(name), _) => ("LaunchTemplateName", name),
            (None, Some(id)) => ("LaunchTemplateId", id),
            (None, None) => return Ok(None),
        };
        let parameters = [template, ("LaunchTemplateVersion.1", version)];
        let reply: TemplateVersions =
            self.query(Action::DescribeLaunchTemplateVersions, &parameters).await?;
        let version = reply.launch_template_version_set.item.into_iter().next();
        Ok(version.and_then(|version| version.launch_template_data.instance_type))
    }

    async fn query<T: DeserializeOwned>(
        &self,
        action: Action,
        parameters: &[(&str, &str)],
    ) -> Result<T, CloudError> {
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("Action", action.into()), ("Version", "2016-11-15")])
            .extend_pairs(parameters)
            .finish();
        let call = || async {
            let (status, body) = self.service.call("POST", "/", form.clone()).await?;
            parse_reply(status, &body)
        };
        self.pacer.read(action, call).await
    }
}

fn parse_reply<T: DeserializeOwned>(status: u16, body: &str) -> Result<T, CloudError> {
    if status == 200 {
        return quick_xml::de::from_str(body).map_err(CloudError::uncertain);
    }
    let error = quick_xml::de::from_str::<ErrorReply>(body).unwrap_or_default().errors.error;
    Err(CloudError::from_reply(status, &error.code, &error.message))
}

#[derive(Deserialize)]
struct Items<T> {
    #[serde(default = "Vec::new")]
    item: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InstanceTypes {
    instance_type_set: Items<InstanceType>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InstanceType {
    instance_type: String,
    v_cpu_info: CpuInfo,
    memory_info: MemoryInfo,
    processor_info: Option<ProcessorInfo>,
    gpu_info: Option<GpuInfo>,
}

#[derive(Deserialize)]
struct CpuInfo {
    #[serde(rename = "defaultVCpus")]
    cores: u32,
}

#[derive(Deserialize)]
struct MemoryInfo {
    #[serde(rename = "sizeInMiB")]
    mebibytes: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProcessorInfo {
    supported_architectures: Option<Items<String>>,
}

#[derive(Deserialize)]
struct GpuInfo {
    gpus: Option<Items<Gpus>>,
}

#[derive(Deserialize)]
struct Gpus {
    count: Option<u32>,
    manufacturer: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TemplateVersions {
    launch_template_version_set: Items<TemplateVersion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TemplateVersion {
    launch_template_data: TemplateData,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TemplateData {
    instance_type: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ErrorReply {
    errors: Errors,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Errors {
    error: ErrorDetail,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct ErrorDetail {
    code: String,
    message: String,
}

impl From<InstanceType> for Machine {
    fn from(described: InstanceType) -> Self {
        let architectures = described.processor_info.and_then(|info| info.supported_architectures);
        let gpus =
            described.gpu_info.and_then(|info| info.gpus).into_iter().flat_map(|list| list.item);
        machine(
            &described.instance_type,
            (described.v_cpu_info.cores, described.memory_info.mebibytes),
            &architectures.map(|list| list.item).unwrap_or_default(),
            gpus.map(|gpus| (gpus.manufacturer, gpus.count)),
        )
    }
}

/// An instance type from EC2's figures. Its GPUs are given by maker and count.
pub(crate) fn machine(
    instance_type: &str,
    (cores, mebibytes): (u32, u32),
    architectures: &[String],
    gpus: impl Iterator<Item = (Option<String>, Option<u32>)>,
) -> Machine {
    let arm = architectures.iter().any(|name| name == "arm64");
    let nvidia_gpus: i64 = gpus
        .filter(|(maker, _)| maker.as_deref().is_none_or(|maker| maker == "NVIDIA"))
        .filter_map(|(_, count)| count.map(i64::from))
        .sum();
    Machine {
        instance_type: instance_type.into(),
        architecture: if arm { "arm64" } else { "amd64" }.into(),
        capacity: Resources {
            cpu_milli: i64::from(cores) * 1000,
            memory: i64::from(mebibytes) << 20,
            pods: 0,
            other: (nvidia_gpus > 0)
                .then(|| ("nvidia.com/gpu".into(), nvidia_gpus))
                .into_iter()
                .collect(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instance_type_becomes_a_machine() {
        let body = "<DescribeInstanceTypesResponse><requestId>1</requestId><instanceTypeSet><item>
            <instanceType>g5g.xlarge</instanceType>
            <processorInfo><supportedArchitectures><item>arm64</item></supportedArchitectures></processorInfo>
            <vCpuInfo><defaultVCpus>4</defaultVCpus></vCpuInfo>
            <memoryInfo><sizeInMiB>8192</sizeInMiB></memoryInfo>
            <gpuInfo><gpus><item><manufacturer>NVIDIA</manufacturer><count>1</count></item></gpus></gpuInfo>
            </item></instanceTypeSet></DescribeInstanceTypesResponse>";
        let mut reply: InstanceTypes = parse_reply(200, body).unwrap();
        let Machine { architecture, capacity, .. } = reply.instance_type_set.item.remove(0).into();
        assert_eq!((&*architecture, capacity.cpu_milli, capacity.memory), ("arm64", 4000, 8 << 30));
        assert_eq!(capacity.other_amount("nvidia.com/gpu"), 1);
    }

    #[test]
    fn errors_keep_their_code_and_garbage_is_uncertain() {
        let body = "<Response><Errors><Error><Code>InvalidInstanceType</Code><Message>no</Message></Error></Errors></Response>";
        let error = |status, body| parse_reply::<InstanceTypes>(status, body).err().unwrap();
        assert_eq!(error(400, body).to_string(), "InvalidInstanceType: no");
        assert!(matches!(error(200, "<html>"), CloudError::Uncertain(_)));
    }
}
