//! The labels and taints of an EKS managed node group, which its Auto Scaling group does not show.

use std::collections::BTreeMap;

use scaleproof_fit::{Taint, TaintEffect};
use scaleproof_planner::{EksTraits, Group};
use serde::Deserialize;

use super::{Cloud, CloudError};

/// The names by which EKS knows a group.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Nodegroup {
    cluster: String,
    name: String,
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
    nodegroup: Description,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Description {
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
        let (status, body) = self.eks.call("GET", &path, String::new()).await?;
        if status != 200 {
            return Err(CloudError::from_reply(status, "DescribeNodegroup", &body));
        }
        let Reply { nodegroup } = serde_json::from_str(&body).map_err(CloudError::uncertain)?;
        let mut labels = nodegroup.labels.unwrap_or_default();
        labels.insert("eks.amazonaws.com/nodegroup".to_owned(), group.name.clone());
        labels
            .extend(nodegroup.capacity_type.map(|t| ("eks.amazonaws.com/capacityType".into(), t)));
        let taints = nodegroup.taints.into_iter().flatten().map(|taint| Taint {
            key: taint.key.into(),
            value: taint.value.unwrap_or_default().into(),
            effect: match taint.effect.as_str() {
                "PREFER_NO_SCHEDULE" => TaintEffect::PreferNoSchedule,
                "NO_EXECUTE" => TaintEffect::NoExecute,
                _ => TaintEffect::NoSchedule,
            },
        });
        Ok(EksTraits { labels, taints: taints.collect() })
    }
}
