//! Staging nodes.

use serde_json::{Value, json};

use super::{MACHINE_AGE, Staged};
use crate::World;
use crate::clock::kubernetes_time;
use crate::cloud::InstanceType;
use crate::cluster::manifests::NOT_READY_TAINT;
use crate::cluster::{ApiError, Key, Part, kinds, manifests};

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
            let node = manifests::node(name, provider_id, size, &since);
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

    /// Makes a node unready, with the taint that the node controller would add.
    pub async fn break_node(&self, node: &str) -> Staged {
        let condition = manifests::ready_condition(false, &kubernetes_time(self.clock().now()));
        self.edit_node(node, Part::Status, move |node| {
            node["status"]["conditions"] = json!([condition]);
        })
        .await?;
        self.edit_node(node, Part::AllButStatus, |node| {
            let taint = json!({"key": NOT_READY_TAINT, "effect": "NoSchedule"});
            let mut taints = node["spec"]["taints"].as_array().cloned().unwrap_or_default();
            taints.retain(|each| each["key"] != taint["key"] || each["effect"] != taint["effect"]);
            taints.push(taint);
            node["spec"]["taints"] = taints.into();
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
