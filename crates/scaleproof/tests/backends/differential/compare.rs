//! Asking a `Layout` what the scheduler was asked, and keeping the score.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use k8s_openapi::api::core::v1::{Namespace, PersistentVolume, PersistentVolumeClaim};
use k8s_openapi::api::storage::v1::CSINode;
use scaleproof_fit::{Catalog, Interner, Layout, Misfit};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::api::{
    Api, CLAIMS, CSI_NODES, NAMESPACES, NODES, PODS, Placement, VOLUMES, Verdict, name_of,
};

/// A cluster as the API server has it before the first probe.
pub struct Snapshot {
    catalog: Catalog,
    nodes: Vec<Value>,
    pods: Vec<Value>,
}

#[derive(Default)]
pub struct Score {
    pub bound: u64,
    pub refused: u64,
    pinned: u64,
    /// Why pinned probes did not fit their nodes.
    misfits: BTreeMap<String, u64>,
    pub disagreements: Vec<String>,
}

impl Snapshot {
    pub async fn read(api: Api<'_>) -> Self {
        let (mut catalog, mut interner) = (Catalog::default(), Interner::default());
        for object in api.list(NAMESPACES).await {
            let labels = interner.labels(typed::<Namespace>(&object).metadata.labels.as_ref());
            catalog.namespaces.insert(name_of(&object).into(), labels.into());
        }
        for object in api.list(CLAIMS).await {
            let claim: PersistentVolumeClaim = typed(&object);
            let key = (claim.metadata.namespace.clone().unwrap().into(), name_of(&object).into());
            catalog.claims.insert(key, Arc::new((&claim).into()));
        }
        for object in api.list(VOLUMES).await {
            let volume: PersistentVolume = typed(&object);
            catalog.volumes.insert(name_of(&object).into(), Arc::new((&volume).into()));
        }
        for object in api.list(CSI_NODES).await {
            let node: CSINode = typed(&object);
            catalog.attach_limits.insert(name_of(&object).into(), Arc::new((&node).into()));
        }
        Self { catalog, nodes: api.list(NODES).await, pods: api.list(PODS).await }
    }

    fn node_index(&self, name: &str) -> usize {
        self.nodes.iter().position(|node| name_of(node) == name).unwrap()
    }
}

impl Score {
    /// Replays one cluster's placements in order, each with the node that it was pinned to.
    pub fn add_round(&mut self, snapshot: &Snapshot, placed: &[(Placement, Option<String>)]) {
        let mut interner = Interner::default();
        let residents: Vec<_> = snapshot.pods.iter().map(|pod| interner.pod(&typed(pod))).collect();
        let probes: Vec<_> = placed.iter().map(|(p, _)| interner.pod(&typed(&p.pod))).collect();
        let mut layout = Layout::new(&snapshot.catalog);
        for node in &snapshot.nodes {
            layout.add_node(interner.node(&typed(node)).into());
        }
        for (pod, tenant) in snapshot.pods.iter().zip(&residents) {
            layout.bind(snapshot.node_index(pod["spec"]["nodeName"].as_str().unwrap()), tenant);
        }
        for ((Placement { pod, verdict }, pinned_to), tenant) in placed.iter().zip(&probes) {
            assert_eq!(tenant.shape.unevaluated, []);
            let demand = layout.demand(tenant);
            let answers: Vec<_> =
                (0..snapshot.nodes.len()).map(|index| layout.fits(&demand, index)).collect();
            if let Some(node) = pinned_to {
                self.count_pinned(&answers[snapshot.node_index(node)]);
            }
            let agreed = match verdict {
                Verdict::Bound(node) => {
                    self.bound += 1;
                    layout.bind(snapshot.node_index(node), tenant);
                    answers[snapshot.node_index(node)].is_ok()
                }
                Verdict::Unschedulable(_) => {
                    self.refused += 1;
                    answers.iter().all(Result::is_err)
                }
                Verdict::Failed(why) => panic!("the scheduler failed on {pod}: {why}"),
            };
            if !agreed {
                let answers: Vec<_> = snapshot.nodes.iter().map(name_of).zip(answers).collect();
                self.disagreements.push(format!(
                    "{}\n  scheduler: {verdict:?}\n  layout: {answers:?}\n  labels: {}\n  spec: {}",
                    name_of(pod),
                    pod["metadata"]["labels"],
                    pod["spec"],
                ));
            }
        }
    }

    fn count_pinned(&mut self, answer: &Result<(), Misfit>) {
        self.pinned += 1;
        if let Err(misfit) = answer {
            let kind = format!("{misfit:?}").chars().take_while(|c| c.is_alphabetic()).collect();
            *self.misfits.entry(kind).or_default() += 1;
        }
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bound, refused, pinned, misfits, disagreements } = self;
        writeln!(
            f,
            "{bound} bound, {refused} unschedulable, {} disagreements",
            disagreements.len()
        )?;
        write!(f, "misfits among the {pinned} that were pinned to a node: {misfits:?}")
    }
}

fn typed<T: DeserializeOwned>(object: &Value) -> T {
    T::deserialize(object).unwrap()
}
