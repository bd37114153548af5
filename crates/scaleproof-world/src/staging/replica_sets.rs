//! A real replica set controller undoes whatever is done behind its back, so pods are placed and
//! taken away through their replica set.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Staged, WorkloadSpec};
use crate::World;
use crate::cluster::manifests::CREATED_AT;
use crate::cluster::{Key, Part, kinds};
use crate::trace::PodPhase;
use crate::world::State;

/// A priority class that does not exist, so that the API server refuses a replica set's new pods.
const NO_SUCH_CLASS: &str = "scaleproof-paused";

impl World {
    pub(super) async fn add_replica_set(
        &self,
        key: &Key,
        workload: &WorkloadSpec,
        mut spec: Value,
    ) -> Staged {
        spec["replicas"] = 0.into();
        self.stage(|state| {
            Ok(state.cluster.add(kinds::REPLICA_SETS, key, json!({"spec": spec}))?)
        })
        .await?;
        let places: Vec<_> = match &workload.nodes[..] {
            [] => vec![None],
            nodes => nodes.iter().map(Some).collect(),
        };
        let mut replicas = 0;
        for (index, node) in places.iter().enumerate() {
            replicas += workload.pods.saturating_sub(index).div_ceil(places.len());
            let spec = json!({"replicas": replicas, "template": {"spec": {"nodeName": node}}});
            self.change_replica_set(key, spec).await?;
            self.await_controller(kinds::REPLICA_SETS, key).await?;
        }
        let plain =
            json!({"metadata": {"annotations": {CREATED_AT: null}}, "spec": {"nodeName": null}});
        self.change_replica_set(key, json!({"template": plain})).await
    }

    /// Deletes a node's pods at once, and shrinks their replica sets so that none comes back.
    pub async fn clear_node(&self, node: &str) -> Staged {
        let (pods, losses) = self.read(|state| state.pods_to_clear(node))?;
        let mut shrunk = Vec::new();
        for (key, lost) in losses {
            let spec = self.pause(&key).await?;
            let replicas = spec["replicas"].as_u64().and_then(|count| usize::try_from(count).ok());
            let class = spec["template"]["spec"]["priorityClassName"].clone();
            shrunk.push((key, replicas.unwrap_or(0).saturating_sub(lost), class));
        }
        self.stage(|state| {
            pods.iter().for_each(|pod| state.cluster.remove(kinds::PODS, pod));
            Ok(())
        })
        .await?;
        for (key, replicas, class) in shrunk {
            self.await_replica_set(&key, |set| set["status"]["replicas"] == replicas).await?;
            let template = json!({"spec": {"priorityClassName": class}});
            self.change_replica_set(&key, json!({"replicas": replicas, "template": template}))
                .await?;
        }
        Ok(())
    }

    /// Stops a replica set from making pods. Returns its spec from before.
    pub(super) async fn pause(&self, key: &Key) -> Staged<Value> {
        let set = self.read(|state| state.cluster.store.get(kinds::REPLICA_SETS, key).cloned())?;
        let paused = json!({"template": {"spec": {"priorityClassName": NO_SUCH_CLASS}}});
        self.change_replica_set(key, paused).await?;
        Ok(set["spec"].clone())
    }

    /// Merges a patch into a replica set's spec, and waits until its controller has seen that.
    async fn change_replica_set(&self, key: &Key, spec: Value) -> Staged {
        self.stage(|state| {
            let edit = move |set: &mut Value| json_patch::merge(&mut set["spec"], &spec);
            state.cluster.edit(kinds::REPLICA_SETS, key, Part::AllButStatus, edit);
            Ok(())
        })
        .await?;
        self.await_replica_set(key, |set| {
            set["status"]["observedGeneration"] == set["metadata"]["generation"]
        })
        .await
    }

    async fn await_replica_set(&self, key: &Key, done: impl Fn(&Value) -> bool) -> Staged {
        self.expect(&format!("the controller of replica set {key}"), |state| {
            state.cluster.store.get(kinds::REPLICA_SETS, key).is_ok_and(|set| done(set))
        })
        .await
    }
}

impl State {
    /// A node's pods, and how many of them each replica set counts.
    fn pods_to_clear(&self, node: &str) -> Staged<(Vec<Key>, BTreeMap<Key, usize>)> {
        self.cluster.store.get(kinds::NODES, &Key::global(node))?;
        let known = &self.cluster.known;
        let (mut pods, mut losses) = (Vec::new(), BTreeMap::new());
        for (key, pod) in known.pods.iter().filter(|(_, p)| p.fact.node.as_deref() == Some(node)) {
            pods.push(key.clone());
            let set = Key::new(&key.namespace, pod.fact.owner.as_deref().unwrap_or(""));
            if known.replica_sets.contains_key(&set)
                && matches!(pod.fact.phase, PodPhase::Pending | PodPhase::Running)
            {
                *losses.entry(set).or_default() += 1;
            }
        }
        Ok((pods, losses))
    }
}
