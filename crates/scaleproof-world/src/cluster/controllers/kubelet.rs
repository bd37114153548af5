//! Starts the pods of ready nodes, and collects those whose node is gone. It serves real
//! clusters too, whose nodes are all simulated.

use crate::clock::kubernetes_time;
use crate::cluster::{Cluster, Key, Part, kinds, manifests};
use crate::trace::PodPhase;

pub(super) fn run(cluster: &mut Cluster) {
    let (mut orphans, mut starting) = (Vec::new(), Vec::new());
    for (key, pod) in &cluster.known.pods {
        let Some(node) = &pod.fact.node else { continue };
        let due = match cluster.known.nodes.get(node) {
            None if !cluster.is_writing(kinds::NODES, &Key::global(node)) => &mut orphans,
            Some(node) if node.ready && pod.fact.phase == PodPhase::Pending => &mut starting,
            _ => continue,
        };
        if !cluster.is_writing(kinds::PODS, key) {
            due.push(key.clone());
        }
    }
    orphans.iter().for_each(|key| cluster.remove(kinds::PODS, key));
    for key in starting {
        let status = manifests::running(&kubernetes_time(cluster.clock.now()));
        cluster.edit(kinds::PODS, &key, Part::Status, move |pod| {
            json_patch::merge(&mut pod["status"], &status);
        });
    }
}
