//! What a scenario can do to its world. None of it crosses the gate.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use crate::World;
use crate::clock::kubernetes_time;
use crate::cloud::{AwsError, Group, InstanceType, LaunchSource, Launches};
use crate::cluster::{ApiError, Key, NAMESPACE, kinds, manifests};
use crate::trace::{GroupFact, InstanceState};
use crate::world::State;

/// The age of staged machines: past every allowance that autoscalers make for new nodes.
const MACHINE_AGE: Duration = Duration::from_secs(2 * 3600);
/// The age of staged pods: past the moments that autoscalers wait for more of a burst to arrive.
const POD_AGE: Duration = Duration::from_secs(60);

/// An Auto Scaling group to stage.
#[derive(Clone, Debug)]
pub struct GroupSpec {
    /// Its name, bounds and desired capacity.
    pub size: GroupFact,
    /// The type of its instances.
    pub instance_type: &'static InstanceType,
    /// How many instances it has, each with a ready node named `<group>-<n>`, from 1.
    pub nodes: usize,
    /// What happens when it needs more.
    pub launches: Launches,
    /// Its tags.
    pub tags: BTreeMap<String, String>,
}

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

/// Why the world cannot be put in the state that a scenario asks for.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StagingError(String);

impl From<ApiError> for StagingError {
    fn from(error: ApiError) -> Self {
        Self(error.message)
    }
}

impl From<AwsError> for StagingError {
    fn from(error: AwsError) -> Self {
        Self(error.message)
    }
}

type Staged<T = ()> = Result<T, StagingError>;

/// Staging the cloud.
impl World {
    fn stage<T>(&self, change: impl FnOnce(&mut State) -> Staged<T>) -> Staged<T> {
        self.change(None, change)
    }

    /// Adds a group with its instances and their nodes.
    pub fn add_group(&self, spec: GroupSpec) -> Staged {
        self.stage(|state| {
            let name = spec.size.name.clone();
            let group = Group::new(
                spec.size,
                spec.instance_type,
                LaunchSource::Configuration,
                state.clock.ago(MACHINE_AGE),
            )?;
            state.cloud.add_group(group)?.tags = spec.tags;
            for _ in 0..spec.nodes {
                let id = state.launch(&name, InstanceState::InService, MACHINE_AGE)?;
                state.join(&id, MACHINE_AGE)?;
            }
            state.set_launches(&name, spec.launches)
        })
    }

    /// Sets a tag on a group.
    pub fn tag_group(&self, group: &str, key: String, value: String) -> Staged {
        self.stage(|state| {
            state.cloud.group_mut(group)?.tags.insert(key, value);
            Ok(())
        })
    }

    /// Sets what happens from now on when a group needs an instance.
    pub fn set_launches(&self, group: &str, launches: Launches) -> Staged {
        self.stage(|state| state.set_launches(group, launches))
    }

    /// Delivers at once up to `count` of the instances that a group lacks, whatever its launches do.
    pub fn deliver_instances(&self, group: &str, count: usize) -> Staged {
        self.stage(|state| {
            for _ in 0..count.min(state.cloud.group_mut(group)?.shortfall()) {
                state.launch(group, InstanceState::InService, Duration::ZERO)?;
            }
            Ok(())
        })
    }

    /// Sets a group's desired capacity, as someone other than the subject.
    pub fn resize_group(&self, group: &str, desired: usize) -> Staged {
        self.stage(|state| Ok(state.cloud.group_mut(group)?.set_desired(desired)?))
    }

    /// Protects a node's instance from scale-in, as someone other than the subject.
    pub fn protect_instance(&self, node: &str) -> Staged {
        self.stage(|state| {
            let instance = state.trace.ledger().instance_of(node);
            let id = &instance
                .ok_or_else(|| StagingError(format!("no instance stands behind node {node}")))?
                .id;
            state.cloud.group_with(id)?.edit_instance(id, |instance| instance.protected = true);
            Ok(())
        })
    }

    /// Adds a launch template.
    pub fn add_launch_template(&self, name: &str, instance_type: &'static InstanceType) {
        self.change(None, |state| {
            state.cloud.launch_templates.insert(name.to_owned(), instance_type)
        });
    }

    /// Sets how many groups the account may have.
    pub fn set_group_quota(&self, quota: usize) {
        self.change(None, |state| state.cloud.group_quota = quota);
    }
}

/// Staging the cluster.
impl World {
    /// Adds a ready node that no group stands behind.
    pub fn add_foreign_node(&self, name: &str, provider_id: &str, size: &InstanceType) -> Staged {
        self.stage(|state| {
            let node = manifests::node(
                name,
                provider_id,
                size,
                &kubernetes_time(state.clock.ago(MACHINE_AGE)),
            );
            state.cluster.create(kinds::NODES, "", node, MACHINE_AGE)?;
            Ok(())
        })
    }

    /// A node's allocatable cpu, in thousandths of a core.
    pub fn node_cpu_milli(&self, node: &str) -> Staged<i64> {
        self.read(|state| {
            let known = state.cluster.known.nodes.get(node);
            Ok(known
                .ok_or_else(|| ApiError::not_found(kinds::NODES, &Key::global(node)))?
                .shape
                .allocatable
                .cpu_milli)
        })
    }

    /// Sets an annotation on a node, or removes it.
    pub fn annotate_node(&self, node: &str, name: &str, value: Option<&str>) -> Staged {
        let patch = json!({"metadata": {"annotations": {name: value}}});
        self.stage(|state| {
            state.edit(kinds::NODES, &Key::global(node), |node| json_patch::merge(node, &patch))
        })
    }

    /// Makes a node unready, with the taint that the node controller would add.
    pub fn break_node(&self, node: &str) -> Staged {
        self.stage(|state| {
            let condition = manifests::ready_condition(false, &kubernetes_time(state.clock.now()));
            state.edit(kinds::NODES, &Key::global(node), |node| {
                let mut taints = node["spec"]["taints"].as_array().cloned().unwrap_or_default();
                taints.push(json!({"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}));
                node["spec"]["taints"] = taints.into();
                node["status"]["conditions"] = json!([condition]);
            })
        })
    }

    /// Adds a replica set and its pods.
    pub fn add_workload(&self, workload: &WorkloadSpec) -> Staged {
        self.stage(|state| {
            let cluster = &mut state.cluster;
            for node in &workload.nodes {
                cluster.store.get(kinds::NODES, &Key::global(node))?;
            }
            let set = cluster.create(
                kinds::REPLICA_SETS,
                NAMESPACE,
                manifests::replica_set(workload),
                POD_AGE,
            )?;
            let mut nodes = workload.nodes.iter().cycle();
            for _ in 0..workload.pods {
                let mut pod = manifests::pod_of(&set);
                if let Some(node) = nodes.next() {
                    pod["spec"]["nodeName"] = node.as_str().into();
                }
                cluster.create(kinds::PODS, NAMESPACE, pod, POD_AGE)?;
            }
            Ok(())
        })
    }

    /// Deletes a replica set and, at once, its pods.
    pub fn remove_workload(&self, name: &str) -> Staged {
        self.stage(|state| {
            let cluster = &mut state.cluster;
            cluster.delete(kinds::REPLICA_SETS, &Key::new(NAMESPACE, name), &Value::Null)?;
            let pods = cluster
                .known
                .pods
                .iter()
                .filter(|(_, pod)| pod.fact.owner.as_deref() == Some(name));
            pods.for_each(|(key, _)| cluster.store.remove(kinds::PODS, key));
            Ok(())
        })
    }

    /// Deletes a node's pods at once, and shrinks their replica sets so that none comes back.
    pub fn clear_node(&self, node: &str) -> Staged {
        self.stage(|state| {
            let cluster = &mut state.cluster;
            cluster.store.get(kinds::NODES, &Key::global(node))?;
            for (key, pod) in
                cluster.known.pods.iter().filter(|(_, pod)| pod.fact.node.as_deref() == Some(node))
            {
                if let Some(owner) = pod.fact.owner.as_ref().filter(|_| pod.fact.needs_eviction()) {
                    cluster.store.edit(kinds::REPLICA_SETS, &Key::new(NAMESPACE, owner), |set| {
                        let replicas = &mut set["spec"]["replicas"];
                        *replicas = replicas.as_u64().unwrap_or(0).saturating_sub(1).into();
                    });
                }
                cluster.store.remove(kinds::PODS, key);
            }
            Ok(())
        })
    }

    /// Sets whether a workload's pods take their whole grace period to stop.
    pub fn set_slow_to_stop(&self, workload: &str, slow: bool) -> Staged {
        self.stage(|state| {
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
    pub fn set_budget(&self, workload: &str, min_available: usize) -> Staged {
        self.stage(|state| {
            let (key, budget) =
                (Key::new(NAMESPACE, workload), manifests::budget(workload, min_available));
            state.cluster.store.get(kinds::REPLICA_SETS, &key)?;
            if state
                .edit(kinds::BUDGETS, &key, |stored| stored["spec"] = budget["spec"].clone())
                .is_err()
            {
                state.cluster.create(kinds::BUDGETS, NAMESPACE, budget, POD_AGE)?;
            }
            Ok(())
        })
    }
}

impl State {
    fn edit(
        &mut self,
        kind: &'static kinds::Kind,
        key: &Key,
        edit: impl FnOnce(&mut Value),
    ) -> Staged {
        self.cluster.store.get(kind, key)?;
        self.cluster.store.edit(kind, key, edit);
        Ok(())
    }

    fn set_launches(&mut self, name: &str, launches: Launches) -> Staged {
        let group = self.cloud.group_mut(name)?;
        group.launches = launches;
        // The first failure is on record at once, however soon the subject looks.
        if launches == Launches::Fail && group.shortfall() > 0 {
            group.fail_launch(self.clock.now());
        }
        self.reconcile_in(self.pace.cloud_reaction, name);
        Ok(())
    }
}
