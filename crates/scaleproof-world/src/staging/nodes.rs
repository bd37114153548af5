//! Staging nodes.

use serde_json::{Value, json};

use super::{MACHINE_AGE, Staged};
use crate::World;
use crate::clock::kubernetes_time;
use crate::cloud::{InstanceType, NodeTraits, Taint};
use crate::cluster::manifests::NOT_READY_TAINT;
use crate::cluster::{ApiError, Key, Part, kinds, manifests};

const DISK_PRESSURE_TAINT: &str = "node.kubernetes.io/disk-pressure";

/// A condition in which a node takes no pod.
#[derive(Clone, Copy, Debug)]
pub enum NodeTrouble {
    /// Its `Ready` condition is false.
    Unready,
    /// Its `DiskPressure` condition is true.
    DiskPressure,
}

impl World {
    /// Adds a ready node that no group stands behind.
    pub async fn add_foreign_node(
        &self,
        name: &str,
        provider_id: &str,
        size: &InstanceType,
    ) -> Staged {
        self.stage(|state| {
            let since = kubernetes_time(state.clock.ago(MACHINE_AGE));
            let node = manifests::node(name, provider_id, size, &NodeTraits::default(), &since);
            Ok(state.cluster.add(kinds::NODES, &Key::global(name), node)?)
        })
        .await?;
        self.nodes_admitted().await
    }

    /// A node's allocatable cpu, in thousandths of a core.
    pub fn node_cpu_milli(&self, node: &str) -> Staged<i64> {
        self.read(|state| match state.cluster.known.nodes.get(node) {
            Some(known) => Ok(known.shape.allocatable.cpu_milli),
            None => Err(ApiError::not_found(kinds::NODES, &Key::global(node)).into()),
        })
    }

    /// Sets an annotation on a node, or removes it.
    pub async fn annotate_node(&self, node: &str, name: &str, value: Option<&str>) -> Staged {
        let patch = json!({"metadata": {"annotations": {name: value}}});
        self.edit_node(node, Part::AllButStatus, move |node| json_patch::merge(node, &patch)).await
    }

    /// Sets a label on a node.
    pub async fn label_node(&self, node: &str, name: &str, value: &str) -> Staged {
        let patch = json!({"metadata": {"labels": {name: value}}});
        self.edit_node(node, Part::AllButStatus, move |node| json_patch::merge(node, &patch)).await
    }

    /// Cordons a node, or lifts that.
    pub async fn cordon_node(&self, node: &str, cordon: bool) -> Staged {
        self.edit_node(node, Part::AllButStatus, move |node| {
            node["spec"]["unschedulable"] = cordon.into()
        })
        .await
    }

    /// Puts a taint on a node.
    pub async fn taint_node(&self, node: &str, taint: &Taint) -> Staged {
        self.set_taint(node, json!(taint)).await
    }

    /// Takes the taints with this key off a node.
    pub async fn untaint_node(&self, node: &str, key: &str) -> Staged {
        let key = key.to_owned();
        self.edit_node(node, Part::AllButStatus, move |node| {
            if let Some(taints) = node.pointer_mut("/spec/taints").and_then(Value::as_array_mut) {
                taints.retain(|taint| taint["key"] != key);
            }
        })
        .await
    }

    /// Gives a node a bad condition, with the taint that the node controller would add.
    pub async fn trouble_node(&self, node: &str, trouble: NodeTrouble) -> Staged {
        let now = kubernetes_time(self.clock().now());
        let condition = |kind, holds| manifests::condition(kind, holds, &now);
        let (conditions, taint) = match trouble {
            NodeTrouble::Unready => (json!([condition("Ready", false)]), NOT_READY_TAINT),
            NodeTrouble::DiskPressure => (
                json!([condition("Ready", true), condition("DiskPressure", true)]),
                DISK_PRESSURE_TAINT,
            ),
        };
        self.edit_node(node, Part::Status, move |node| {
            node["status"]["conditions"] = conditions.clone()
        })
        .await?;
        self.set_taint(node, json!({"key": taint, "effect": "NoSchedule"})).await
    }

    /// Gives a node of a group the status of a sound one.
    pub async fn repair_node(&self, node: &str) -> Staged {
        let now = kubernetes_time(self.clock().now());
        let sound = self
            .stage(|state| {
                let id = state.instance_behind(node)?;
                let group = state.cloud.group_with(&id)?;
                Ok(manifests::node(node, "", group.instance_type, &group.traits, &now))
            })
            .await?;
        self.edit_node(node, Part::Status, move |node| node["status"] = sound["status"].clone())
            .await?;
        self.untaint_node(node, DISK_PRESSURE_TAINT).await?;
        self.untaint_node(node, NOT_READY_TAINT).await
    }

    async fn set_taint(&self, node: &str, taint: Value) -> Staged {
        self.edit_node(node, Part::AllButStatus, move |node| {
            manifests::set_taint(node, taint.clone())
        })
        .await
    }

    /// A real server taints each new node as not ready, until its node controller has seen it.
    pub(super) async fn nodes_admitted(&self) -> Staged {
        self.expect("the node controller", |state| !state.cluster.known.has_unadmitted_node()).await
    }

    async fn edit_node(
        &self,
        node: &str,
        part: Part,
        edit: impl Fn(&mut Value) + Send + Sync + 'static,
    ) -> Staged {
        let key = Key::global(node);
        self.stage(|state| {
            state.cluster.store.get(kinds::NODES, &key)?;
            state.cluster.edit(kinds::NODES, &key, part, edit);
            Ok(())
        })
        .await
    }
}
