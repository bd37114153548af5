//! Staging pods. A real replica set controller undoes whatever is done behind its back, so pods
//! are placed and taken away through their replica set.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::Staged;
use crate::World;
use crate::clock::kubernetes_time;
use crate::cluster::manifests::CREATED_AT;
use crate::cluster::{Key, NAMESPACE, Part, kinds, manifests};
use crate::trace::PodPhase;
use crate::world::State;

/// The age of staged pods: past the moments that autoscalers wait for more of a burst to arrive.
const POD_AGE: Duration = Duration::from_secs(60);
/// A priority class that does not exist, so that the API server refuses a replica set's new pods.
const NO_SUCH_CLASS: &str = "scaleproof-paused";

/// A replica set to stage.
#[derive(Clone, Debug)]
pub struct WorkloadSpec {
    /// Its name.
    pub name: String,
    /// Its number of pods.
    pub pods: usize,
    /// Each pod's cpu request, in thousandths of a core.
    pub cpu_milli: i64,
    /// Each pod's memory request, in bytes.
    pub memory: i64,
    /// The nodes that its pods start on, in turn. With none, the scheduler places them.
    pub nodes: Vec<String>,
    /// Whether its pods are annotated as not safe to evict.
    pub pinned: bool,
}

impl World {
    /// Adds a replica set and its pods.
    pub async fn add_workload(&self, workload: &WorkloadSpec) -> Staged {
        let key = Key::new(NAMESPACE, &workload.name);
        self.stage(|state| {
            for node in &workload.nodes {
                state.cluster.store.get(kinds::NODES, &Key::global(node))?;
            }
            Ok(state.cluster.add(kinds::REPLICA_SETS, &key, manifests::replica_set(workload))?)
        })
        .await?;
        let created = kubernetes_time(self.clock().ago(POD_AGE));
        let template = |node: Option<&String>, created: Option<&str>| json!({"metadata": {"annotations": {CREATED_AT: created}}, "spec": {"nodeName": node}});
        let places: Vec<_> = match &workload.nodes[..] {
            [] => vec![None],
            nodes => nodes.iter().map(Some).collect(),
        };
        let mut replicas = 0;
        for (index, node) in places.iter().enumerate() {
            replicas += workload.pods.saturating_sub(index).div_ceil(places.len());
            let spec = json!({"replicas": replicas, "template": template(*node, Some(&created))});
            self.change_replica_set(&key, spec).await?;
            self.counted(&key, replicas).await?;
        }
        self.change_replica_set(&key, json!({"template": template(None, None)})).await?;
        self.expect("the scheduler", |state| {
            let known = &state.cluster.known;
            known.pods_of(&key).count() >= replicas
                && known.pods_of(&key).all(|(_, pod)| known.is_settled(pod))
        })
        .await
    }

    /// Deletes a replica set and, at once, its pods.
    pub async fn remove_workload(&self, name: &str) -> Staged {
        let key = Key::new(NAMESPACE, name);
        self.pause(&key).await?;
        self.stage(|state| {
            let cluster = &mut state.cluster;
            let pods: Vec<_> = cluster.known.pods_of(&key).map(|(pod, _)| pod.clone()).collect();
            pods.iter().for_each(|pod| cluster.remove(kinds::PODS, pod));
            cluster.remove(kinds::REPLICA_SETS, &key);
            Ok(())
        })
        .await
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
            self.counted(&key, replicas).await?;
            let template = json!({"spec": {"priorityClassName": class}});
            self.change_replica_set(&key, json!({"replicas": replicas, "template": template}))
                .await?;
        }
        Ok(())
    }

    /// Sets whether a workload's pods take their whole grace period to stop.
    pub fn set_slow_to_stop(&self, workload: &str, slow: bool) -> Staged {
        self.change(None, |state| {
            state.cluster.store.get(kinds::REPLICA_SETS, &Key::new(NAMESPACE, workload))?;
            if slow {
                state.slow_to_stop.insert(workload.to_owned());
            } else {
                state.slow_to_stop.remove(workload);
            }
            Ok(())
        })
    }

    /// Lets every pod stop promptly again.
    pub fn let_pods_stop(&self) {
        self.change(None, |state| state.slow_to_stop.clear());
    }

    /// Gives a workload a disruption budget, or changes the one that it has.
    pub async fn set_budget(&self, workload: &str, min_available: usize) -> Staged {
        let key = Key::new(NAMESPACE, workload);
        let budget = manifests::budget(workload, min_available);
        self.stage(|state| {
            let cluster = &mut state.cluster;
            cluster.store.get(kinds::REPLICA_SETS, &key)?;
            if cluster.store.get(kinds::BUDGETS, &key).is_err() {
                return Ok(cluster.add(kinds::BUDGETS, &key, budget)?);
            }
            let edit = move |stored: &mut Value| stored["spec"] = budget["spec"].clone();
            cluster.edit(kinds::BUDGETS, &key, Part::AllButStatus, edit);
            Ok(())
        })
        .await?;
        self.expect("the disruption controller", |state| {
            let known = &state.cluster.known;
            known.budgets.get(&key).is_some_and(|budget| known.is_counted(budget))
        })
        .await
    }

    /// Stops a replica set from making pods. Returns its spec from before.
    async fn pause(&self, key: &Key) -> Staged<Value> {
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
        self.await_controller(key, |set| {
            set["status"]["observedGeneration"] == set["metadata"]["generation"]
        })
        .await
    }

    /// Waits until a replica set's controller counts this many pods.
    async fn counted(&self, key: &Key, pods: usize) -> Staged {
        self.await_controller(key, |set| set["status"]["replicas"] == pods).await
    }

    async fn await_controller(&self, key: &Key, done: impl Fn(&Value) -> bool) -> Staged {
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
