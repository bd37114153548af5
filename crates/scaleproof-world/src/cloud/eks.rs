//! The one EKS action that autoscalers use.

use http::StatusCode;
use serde_json::{Value, json};

use super::{AwsError, AwsResult, Cloud};
use crate::trace::AwsCall;

pub(crate) const CLUSTER_TAG: &str = "eks:cluster-name";
pub(crate) const NODEGROUP_TAG: &str = "eks:nodegroup-name";

impl Cloud {
    pub(super) fn describe_nodegroup(&self, call: &AwsCall) -> AwsResult<Value> {
        let names = [call.required("clusterName")?, call.required("nodegroupName")?];
        let group = self.groups.values().find(|group| {
            [CLUSTER_TAG, NODEGROUP_TAG].map(|tag| group.tags.get(tag).map(String::as_str))
                == names.map(Some)
        });
        let group = group.ok_or_else(|| AwsError {
            status: StatusCode::NOT_FOUND,
            ..AwsError::new("ResourceNotFoundException", "No node group has that name")
        })?;
        let taints = group.traits.taints.iter().map(|taint| {
            let effect =
                if taint.effect == "NoSchedule" { "NO_SCHEDULE" } else { "PREFER_NO_SCHEDULE" };
            json!({"key": taint.key, "value": taint.value, "effect": effect})
        });
        Ok(json!({"nodegroup": {
            "clusterName": names[0],
            "nodegroupName": names[1],
            "status": "ACTIVE",
            "instanceTypes": [group.instance_type.name],
            "labels": group.traits.labels,
            "taints": taints.collect::<Value>(),
        }}))
    }
}
