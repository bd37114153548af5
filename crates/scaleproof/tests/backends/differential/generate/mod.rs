//! Random clusters and pods, from so few names and amounts that rules often meet their edges.

mod dice;
mod nodes;
mod peers;
mod pods;
mod storage;

use serde_json::{Value, json};

pub use self::dice::Dice;
pub use self::nodes::node;
pub use self::pods::runtime_class;
pub use self::storage::{DRIVERS, claim, csi_node, volume};
use super::api::name_of;

/// Every cluster has these. New ones would take seconds to delete.
pub const POD_NAMESPACES: [&str; 3] = ["default", "kube-public", "kube-node-lease"];
const TEAMS: [&str; 2] = ["red", "blue"];

pub struct Cluster {
    /// What its objects' names begin with.
    prefix: String,
    /// A patch for each of [`POD_NAMESPACES`].
    pub namespace_labels: [Value; 3],
    pub nodes: Vec<Value>,
    pub csi_nodes: Vec<Value>,
    /// Each with the volume that it asks for, if any.
    pub claims: Vec<(Value, Option<Value>)>,
    /// Pods that are on a node whether or not they fit. Those with a finalizer are to terminate.
    pub residents: Vec<Value>,
}

pub struct Probe {
    pub pod: Value,
    pub pinned_to: Option<String>,
}

pub fn cluster(dice: &mut Dice, round: u64) -> Cluster {
    let prefix = format!("r{round}");
    let names: Vec<_> = (0..dice.within(2..=5)).map(|n| format!("{prefix}-node{n}")).collect();
    let mut cluster = Cluster {
        namespace_labels: POD_NAMESPACES
            .map(|_| json!({"team": dice.maybe(80, |d| d.pick(&TEAMS))})),
        nodes: names.iter().map(|name| nodes::random(dice, name)).collect(),
        csi_nodes: names.iter().filter_map(|name| storage::random_limits(dice, name)).collect(),
        claims: (0..6)
            .map(|n| storage::random_claim(dice, &format!("{prefix}-claim{n}"), &names))
            .collect(),
        residents: Vec::new(),
        prefix,
    };
    for number in 0..dice.within(1..=3 * names.len()) {
        let mut pod = pods::resident(dice, &cluster, &format!("{}-pod{number}", cluster.prefix));
        pod["spec"]["nodeName"] = dice.pick(&names).into();
        cluster.residents.push(pod);
    }
    cluster
}

pub fn probe(dice: &mut Dice, cluster: &Cluster, number: u64) -> Probe {
    let mut pod = pods::probe(dice, cluster, &format!("{}-probe{number}", cluster.prefix));
    let pinned_to = dice.maybe(85, |dice| dice.pick(&cluster.node_names()));
    if let Some(node) = &pinned_to {
        pod["spec"]["containers"][0]["resources"]["limits"][nodes::pin(node)] = "1".into();
    }
    Probe { pod, pinned_to }
}

impl Cluster {
    fn node_names(&self) -> Vec<String> {
        self.nodes.iter().map(|node| name_of(node).to_owned()).collect()
    }
}

/// An object without its null fields, which the server would read as empty strings.
fn present(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    object
}
