//! Staging pods.

use std::time::Duration;

use serde_json::{Value, json};

use super::{PodPatch, Staged, StagingError};
use crate::World;
use crate::clock::kubernetes_time;
use crate::cluster::manifests::CREATED_AT;
use crate::cluster::{Key, NAMESPACE, Part, kinds, manifests};
use crate::world::State;

/// Past the moments that autoscalers wait for more of a burst to arrive.
const POD_AGE: Duration = Duration::from_secs(60);
const DEFAULT_MEMORY: i64 = 256 << 20;

/// Pods to stage.
#[derive(Clone, Debug)]
pub struct WorkloadSpec {
    /// Its name, which is also its pods' `app` label.
    pub name: String,
    /// `default` or `kube-system`, or a namespace that has been staged.
    pub namespace: String,
    /// What keeps its pods in existence.
    pub owner: Owner,
    /// Its number of pods, unless it is a daemon set.
    pub pods: usize,
    /// Each pod's cpu request, in thousandths of a core.
    pub cpu_milli: i64,
    /// Each pod's memory request, in bytes.
    pub memory: i64,
    /// Its pods' priority.
    pub priority: Option<i32>,
    /// How long ago its pods were created.
    pub age: Duration,
    /// The nodes that its pods start on, in turn. With none, the scheduler places them.
    pub nodes: Vec<String>,
    /// Whatever else its pods have.
    pub patches: Vec<PodPatch>,
}

/// What keeps pods in existence.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Owner {
    /// A replica set.
    ReplicaSet,
    /// A daemon set.
    DaemonSet,
    /// A controller of a kind that Kubernetes does not know. It replaces no pod.
    Custom,
    /// Their node: they are mirror pods.
    Node,
    /// Nothing.
    None,
}

/// How pods stop once they are told to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stopping {
    /// Within seconds.
    Prompt,
    /// At the end of their grace period.
    Slow,
    /// Not at all.
    Never,
}

impl WorkloadSpec {
    /// A replica set with nothing unusual.
    pub fn new(name: &str, pods: usize, cpu_milli: i64) -> Self {
        Self {
            name: name.to_owned(),
            namespace: NAMESPACE.to_owned(),
            owner: Owner::ReplicaSet,
            pods,
            cpu_milli,
            memory: DEFAULT_MEMORY,
            priority: None,
            age: POD_AGE,
            nodes: Vec::new(),
            patches: Vec::new(),
        }
    }
}

impl World {
    /// Adds a workload, and waits until its pods run or are known to fit nowhere.
    pub async fn add_workload(&self, workload: &WorkloadSpec) -> Staged {
        let key = Key::new(&workload.namespace, &workload.name);
        let mut pod = manifests::pod_template(workload);
        pod["metadata"]["annotations"][CREATED_AT] =
            kubernetes_time(self.clock().ago(workload.age)).into();
        workload.patches.iter().try_for_each(|patch| patch.apply(&mut pod))?;
        self.stage(|state| {
            state.cluster.store.get(kinds::NAMESPACES, &Key::global(&key.namespace))?;
            for node in &workload.nodes {
                state.cluster.store.get(kinds::NODES, &Key::global(node))?;
            }
            if state.pods_of(&key.name).is_ok() {
                return Err(StagingError(format!("there are pods of {} already", key.name)));
            }
            if let Some(priority) = workload.priority {
                let class = Key::global(&format!("priority-of-{}", key.name));
                state.cluster.add(kinds::PRIORITY_CLASSES, &class, json!({"value": priority}))?;
                pod["spec"]["priorityClassName"] = class.name.into();
            }
            Ok(())
        })
        .await?;
        let spec =
            json!({"selector": {"matchLabels": {manifests::WORKLOAD: key.name}}, "template": pod});
        match workload.owner {
            Owner::ReplicaSet => self.add_replica_set(&key, workload, spec).await?,
            Owner::DaemonSet => {
                self.stage(|state| {
                    Ok(state.cluster.add(kinds::DAEMON_SETS, &key, json!({"spec": spec}))?)
                })
                .await?;
                self.await_controller(kinds::DAEMON_SETS, &key).await?;
            }
            _ => self.add_loose_pods(workload, pod).await?,
        }
        self.pods_settled().await?;
        self.read(|state| state.check_room(&workload.nodes))
    }

    async fn add_loose_pods(&self, workload: &WorkloadSpec, mut pod: Value) -> Staged {
        let name = &workload.name;
        match workload.owner {
            Owner::Node => {
                pod["metadata"]["annotations"]["kubernetes.io/config.mirror"] = "static".into()
            }
            Owner::Custom => {
                pod["metadata"]["ownerReferences"] = json!([{"apiVersion": "example.com/v1",
                    "kind": "Workflow", "name": name, "uid": name, "controller": true}]);
            }
            _ => {}
        }
        self.stage(|state| {
            let mut nodes = workload.nodes.iter().cycle();
            (1..=workload.pods).try_for_each(|number| {
                json_patch::merge(&mut pod["spec"], &json!({"nodeName": nodes.next()}));
                let key = Key::new(&workload.namespace, &format!("{name}-{number}"));
                Ok(state.cluster.add(kinds::PODS, &key, pod.clone())?)
            })
        })
        .await
    }

    /// Deletes a workload and, at once, its pods.
    pub async fn remove_workload(&self, name: &str) -> Staged {
        let key = self.read(|state| state.workload(name))?;
        if self.read(|state| state.cluster.known.replica_sets.contains_key(&key)) {
            self.pause(&key).await?;
        }
        self.stage(|state| {
            let pods = state.pods_of(name).unwrap_or_default();
            state.cluster.remove(kinds::DAEMON_SETS, &key);
            pods.iter().for_each(|pod| state.cluster.remove(kinds::PODS, pod));
            state.cluster.remove(kinds::REPLICA_SETS, &key);
            Ok(())
        })
        .await
    }

    /// Makes a workload's pods run to their end. Their objects stay.
    pub async fn finish_workload(&self, name: &str) -> Staged {
        self.stage(|state| {
            for pod in state.pods_of(name)? {
                state.cluster.edit(kinds::PODS, &pod, Part::Status, |pod| {
                    pod["status"]["phase"] = "Succeeded".into()
                });
            }
            Ok(())
        })
        .await
    }

    /// Sets how a workload's pods stop.
    pub fn set_stopping(&self, workload: &str, stopping: Stopping) -> Staged {
        self.change(None, |state| {
            state.workload(workload)?;
            state.stopping.insert(workload.to_owned(), stopping);
            Ok(())
        })
    }

    /// How long the slowest pod may take to stop, beyond the usual.
    pub fn slowest_stop(&self) -> Duration {
        let slow = self.read(|state| state.stopping.values().any(|way| *way == Stopping::Slow));
        Duration::from_secs(if slow { manifests::GRACE_SECONDS.into() } else { 0 })
    }

    /// Lets every pod stop promptly again.
    pub fn let_pods_stop(&self) {
        self.change(None, |state| state.stopping.clear());
    }

    /// Sets the priority below which pods may be left to die with their node.
    pub fn set_expendable_below(&self, priority: i32) {
        self.change(None, |state| {
            let facts = state.cluster.known.set_expendable_below(priority);
            facts.into_iter().for_each(|fact| state.record_if_new(None, fact));
        });
    }

    /// Gives a workload a disruption budget, or changes the one that it has.
    pub async fn set_budget(&self, workload: &str, min_available: usize) -> Staged {
        let key = self.read(|state| state.workload(workload))?;
        let budget = manifests::budget(workload, min_available);
        self.stage(|state| {
            let cluster = &mut state.cluster;
            if cluster.store.get(kinds::BUDGETS, &key).is_err() {
                return Ok(cluster.add(kinds::BUDGETS, &key, budget)?);
            }
            let edit = move |stored: &mut Value| stored["spec"] = budget["spec"].clone();
            cluster.edit(kinds::BUDGETS, &key, Part::AllButStatus, edit);
            Ok(())
        })
        .await?;
        self.await_controller(kinds::BUDGETS, &key).await
    }
}

impl State {
    /// A workload's name with its namespace.
    fn workload(&self, name: &str) -> Staged<Key> {
        let known = &self.cluster.known;
        match known.replica_sets.keys().chain(known.daemon_sets.keys()).find(|key| key.name == name)
        {
            Some(key) => Ok(key.clone()),
            None => Ok(Key::new(&self.pods_of(name)?[0].namespace, name)),
        }
    }

    /// At least one pod.
    fn pods_of(&self, workload: &str) -> Staged<Vec<Key>> {
        let pods: Vec<_> =
            self.cluster.known.pods_of(workload).map(|(key, _)| key.clone()).collect();
        match pods.is_empty() {
            true => Err(StagingError(format!("there are no pods of {workload}"))),
            false => Ok(pods),
        }
    }

    /// A kubelet would refuse the pods that a scenario binds past its node's size.
    fn check_room(&self, nodes: &[String]) -> Staged {
        let (layout, numbers) = self.cluster.known.layout();
        let is_overfull = |&number: &usize| {
            let (taken, size) =
                (layout.occupancy(number).requested(), &layout.node(number).allocatable);
            taken.cpu_milli > size.cpu_milli || taken.memory > size.memory
        };
        match nodes.iter().find(|node| numbers.get(node.as_str()).is_some_and(is_overfull)) {
            Some(node) => {
                Err(StagingError(format!("the pods on node {node} ask for more than it has")))
            }
            None => Ok(()),
        }
    }
}
