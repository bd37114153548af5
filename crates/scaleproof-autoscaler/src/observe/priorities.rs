//! The ranks that the priority expander's ConfigMap gives to groups.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ConfigMap;
use regex::Regex;
use tracing::warn;

pub(super) const CONFIG_MAP: &str = "cluster-autoscaler-priority-expander";

#[derive(Default)]
pub(crate) struct Priorities(Vec<(i64, Regex)>);

impl Priorities {
    /// A map that cannot be read ranks no group.
    pub(super) fn new(map: &ConfigMap) -> Self {
        if map.metadata.name.as_deref() != Some(CONFIG_MAP) {
            return Self::default();
        }
        let text = map.data.as_ref().and_then(|data| data.get("priorities"));
        Self::parse(text.map_or("", String::as_str)).unwrap_or_else(|error| {
            warn!(%error, "ignoring the ConfigMap {CONFIG_MAP}");
            Self::default()
        })
    }

    fn parse(text: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let mut ranks = Vec::new();
        for (rank, patterns) in serde_saphyr::from_str::<BTreeMap<i64, Vec<String>>>(text)? {
            for pattern in patterns {
                ranks.push((rank, Regex::new(&pattern)?));
            }
        }
        Ok(Self(ranks))
    }

    pub(super) fn of(&self, group: &str) -> Option<i64> {
        self.0.iter().filter(|(_, pattern)| pattern.is_match(group)).map(|(rank, _)| *rank).max()
    }
}
