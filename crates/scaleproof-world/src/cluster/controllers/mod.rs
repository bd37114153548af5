//! The least of Kubernetes' control plane that an autoscaler's decisions depend on.

mod budgets;
mod kubelet;
mod replica_sets;
mod scheduler;

use super::Cluster;

impl Cluster {
    /// Runs the controllers up to the first that writes, so that none works from a stale view.
    pub fn run_controllers(&mut self) {
        let controllers = [kubelet::run, replica_sets::run, scheduler::run, budgets::run];
        let version = self.store.version();
        for controller in controllers {
            controller(self);
            if self.store.version() != version {
                return;
            }
        }
        self.known.changed = false;
    }
}
