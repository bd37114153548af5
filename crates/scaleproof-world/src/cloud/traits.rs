//! What a group's machines are like, besides their instance type.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Serialize;

use super::ZONE;

/// What every node of a group has.
#[derive(Clone, Debug)]
pub struct NodeTraits {
    /// The availability zone.
    pub zone: String,
    /// Labels beside the standard ones.
    pub labels: BTreeMap<String, String>,
    /// Taints.
    pub taints: Vec<Taint>,
    /// Resources beside those of the instance type, as quantities.
    pub resources: BTreeMap<String, String>,
    /// The thousandths of a core that pods cannot have.
    pub reserved_cpu_milli: i64,
    /// How many volumes it can attach.
    pub attach_limit: Option<usize>,
}

impl Default for NodeTraits {
    fn default() -> Self {
        let (labels, taints, resources, reserved_cpu_milli, attach_limit) = Default::default();
        Self { zone: ZONE.to_owned(), labels, taints, resources, reserved_cpu_milli, attach_limit }
    }
}

/// A taint, written `key=value:Effect` or `key:Effect`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Taint {
    pub(crate) key: String,
    pub(crate) value: String,
    pub(crate) effect: String,
}

impl FromStr for Taint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The embedded cluster has no controller that would evict pods for NoExecute.
        let Some((pair, effect @ ("NoSchedule" | "PreferNoSchedule"))) = text.rsplit_once(':')
        else {
            return Err(format!(
                "`{text}` is not a taint such as key=value:NoSchedule or key:PreferNoSchedule"
            ));
        };
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Ok(Self { key: key.to_owned(), value: value.to_owned(), effect: effect.to_owned() })
    }
}

/// What goes wrong as one instance starts.
#[derive(Clone, Debug, PartialEq)]
pub enum Mishap {
    /// It never registers a node.
    NeverJoins,
    /// Its node is not ready.
    Unready,
    /// Its node does not advertise its GPUs.
    WithoutGpus,
    /// Its node has this taint.
    Tainted(Taint),
}
