//! The least of Kubernetes' control plane that an autoscaler's decisions depend on.

mod budgets;
mod daemon_sets;
mod kubelet;
mod preemption;
mod replica_sets;
mod scheduler;

use super::Cluster;

impl Cluster {
    /// Runs the controllers up to the first that writes, so that none works from a stale view.
    pub fn run_controllers(&mut self) {
        if let Some(remote) = &mut self.remote {
            remote.controllers_behind = self.known.has_unadmitted_node()
                || replica_sets::has_work(&self.known)
                || scheduler::has_work(&self.known);
            self.known.changed = false;
            return kubelet::run(self);
        }
        let controllers =
            [kubelet::run, daemon_sets::run, scheduler::run, replica_sets::run, budgets::run];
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
