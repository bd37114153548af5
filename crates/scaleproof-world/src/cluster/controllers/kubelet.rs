//! Starts the pods of ready nodes, and collects those whose node is gone.

use crate::clock::kubernetes_time;
use crate::cluster::{Cluster, kinds, manifests};
use crate::trace::PodPhase;

pub(super) fn run(cluster: &mut Cluster) {
    for (key, pod) in &cluster.known.pods {
        let Some(node) = &pod.fact.node else { continue };
        match cluster.known.nodes.get(node) {
            None => cluster.store.remove(kinds::PODS, key),
            Some(node) if node.ready && pod.fact.phase == PodPhase::Pending => {
                let status = manifests::running(&kubernetes_time(cluster.clock.now()));
                cluster.store.edit(kinds::PODS, key, |pod| pod["status"] = status);
            }
            Some(_) => {}
        }
    }
}
