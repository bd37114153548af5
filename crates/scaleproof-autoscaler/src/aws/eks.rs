//! The labels and taints of an EKS managed node group, which its Auto Scaling group does not show.

use std::collections::BTreeMap;

use scaleproof_fit::{Taint, TaintEffect};
use scaleproof_planner::{EksTraits, Group};
use serde::Deserialize;

use super::{Action, Cloud, CloudError};

/// The names by which EKS knows a group.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Nodegroup {
    pub(crate) cluster: String,
    pub(crate) name: String,
}

impl Nodegroup {
    pub(crate) fn of(group: &Group) -> Option<Self> {
        // The names go into a path, and EKS allows no other characters in them.
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let tag = |key| group.tags.get(key).filter(|name| name.chars().all(plain)).cloned();
        Some(Self { cluster: tag("eks:cluster-name")?, name: tag("eks:nodegroup-name")? })
    }
}

#[derive(Deserialize)]
struct Reply {
    nodegroup: EksDescription,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EksDescription {
    #[serde(default)]
    pub(crate) cluster_name: String,
    #[serde(default)]
    pub(crate) nodegroup_name: String,
    capacity_type: Option<String>,
    labels: Option<BTreeMap<String, String>>,
    taints: Option<Vec<EksTaint>>,
}

#[derive(Deserialize)]
struct EksTaint {
    key: String,
    value: Option<String>,
    effect: String,
}

impl Cloud {
    pub(crate) async fn eks_traits(&self, group: &Nodegroup) -> Result<EksTraits, CloudError> {
        let path = format!("/clusters/{}/node-groups/{}", group.cluster, group.name);
        let call = || async {
            match self.eks.call("GET", &path, String::new()).await? {
                (200, body) => serde_json::from_str(&body).map_err(CloudError::uncertain),
                (403, body) => Err(CloudError::Denied(body)),
                (status, body) => Err(CloudError::from_reply(status, "DescribeNodegroup", &body)),
            }
        };
        let Reply { nodegroup } = self.pacer.read(Action::DescribeNodegroup, call).await?;
        Ok(nodegroup.traits(&group.name))
    }
}

impl EksDescription {
    pub(crate) fn traits(self, name: &str) -> EksTraits {
        let mut labels = self.labels.unwrap_or_default();
        labels.insert("eks.amazonaws.com/nodegroup".to_owned(), name.to_owned());
        labels.extend(self.capacity_type.map(|t| ("eks.amazonaws.com/capacityType".into(), t)));
        let taints = self.taints.into_iter().flatten().map(|taint| Taint {
            key: taint.key.into(),
            value: taint.value.unwrap_or_default().into(),
            effect: match taint.effect.as_str() {
                "PREFER_NO_SCHEDULE" => TaintEffect::PreferNoSchedule,
                "NO_EXECUTE" => TaintEffect::NoExecute,
                _ => TaintEffect::NoSchedule,
            },
        });
        EksTraits { labels, taints: taints.collect() }
    }
}
