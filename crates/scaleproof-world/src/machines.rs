//! The life of a machine, from Auto Scaling's decision to launch it to the deletion of its node.

use std::time::Duration;

use crate::agenda::Task;
use crate::clock::kubernetes_time;
use crate::cloud::{Arrival, AwsResult, Launches, Mishap};
use crate::cluster::{Key, kinds, manifests};
use crate::staging::{MACHINE_AGE, Stopping};
use crate::trace::{Event, InstanceState, Seq};
use crate::world::State;

/// How long things take. The seed shortens each wait by up to a fifth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
    /// From a change of desired capacity to Auto Scaling's launch or scale-in.
    pub cloud_reaction: Duration,
    /// Between failed launches.
    pub launch_retry: Duration,
    /// From `Pending` to `InService`.
    pub boot: Duration,
    /// From `InService` to a ready node.
    pub join: Duration,
    /// From `Terminating` to gone.
    pub shutdown: Duration,
    /// From a pod's eviction to its end.
    pub pod_stop: Duration,
}

impl Pace {
    /// Typical times on AWS, divided by `compression`.
    pub fn compressed(compression: u32) -> Self {
        let seconds = |count| Duration::from_secs(count) / compression.max(1);
        Self {
            cloud_reaction: seconds(5),
            launch_retry: seconds(60),
            boot: seconds(20),
            join: seconds(35),
            shutdown: seconds(30),
            pod_stop: seconds(5),
        }
    }

    /// From an order to a ready node, at most.
    pub fn provision(&self) -> Duration {
        self.cloud_reaction + self.boot + self.join
    }
}

impl State {
    /// Sets in motion what follows from a fact about the cloud, before the ledger takes it in.
    pub(crate) fn follow_up(&mut self, fact: &Event, cause: Option<Seq>) {
        let ledger = self.trace.ledger();
        match fact {
            Event::Group(size) => {
                if ledger.group(&size.name).is_some_and(|before| size.desired < before.desired)
                    && let Ok(group) = self.cloud.group_mut(&size.name)
                {
                    group.lowered_by = cause;
                }
                // An emulator gets an order that nothing hinders before the caller gets its reply.
                if self.cloud.emulated
                    && let Ok(group) = self.cloud.group_mut(&size.name)
                    && group.launches == Launches::Succeed
                {
                    let count = group.shortfall();
                    self.launch(&size.name, count, Arrival::Booting).ok();
                }
                self.reconcile_in(self.pace.cloud_reaction, &size.name);
            }
            Event::Instance(instance) => {
                if ledger.instance(&instance.id).is_none_or(|before| before.state != instance.state)
                {
                    let id = instance.id.clone();
                    match instance.state {
                        InstanceState::Pending => {
                            self.later(self.pace.boot, Task::PutInService(id))
                        }
                        InstanceState::InService => {
                            self.later(self.pace.join, Task::JoinCluster(id))
                        }
                        InstanceState::Terminating => {
                            self.later(self.pace.shutdown, Task::FinishShutdown(id))
                        }
                    }
                }
                self.reconcile_in(self.pace.cloud_reaction, &instance.group);
            }
            Event::InstanceGone(id) => {
                // As the cloud controller manager does.
                if let Some(instance) = ledger.instance(id)
                    && !self.detached.contains(id)
                {
                    self.cluster.remove(kinds::NODES, &Key::global(&instance.node));
                }
            }
            _ => {}
        }
    }

    pub(crate) fn reconcile_in(&mut self, wait: Duration, name: &str) {
        if let Ok(group) = self.cloud.group_mut(name)
            && !group.reconciling
            && !group.is_balanced()
        {
            group.reconciling = true;
            self.later(wait, Task::ReconcileGroup(name.to_owned()));
        }
    }

    /// Does a task, and returns the call that answers for what it did. An error means that its
    /// group or instance has gone meanwhile.
    pub(crate) fn perform(&mut self, task: Task) -> AwsResult<Option<Seq>> {
        match task {
            Task::ReconcileGroup(name) => return self.reconcile(&name),
            Task::PutInService(id) => self.cloud.group_with(&id)?.edit_instance(&id, |instance| {
                if instance.state == InstanceState::Pending {
                    instance.state = InstanceState::InService;
                }
            }),
            Task::JoinCluster(id) => self.join(&id, Duration::ZERO)?,
            Task::FinishShutdown(id) => match self.cloud.group_with(&id)? {
                group if group.slow_to_shut_down => {
                    self.later(self.pace.shutdown, Task::FinishShutdown(id))
                }
                group => group.remove_instance(&id),
            },
            Task::StopPod { key, uid } => self.stop_pod(key, uid),
        }
        Ok(None)
    }

    fn reconcile(&mut self, name: &str) -> AwsResult<Option<Seq>> {
        let now = self.clock.now();
        let group = self.cloud.group_mut(name)?;
        group.reconciling = false;
        match (group.shortfall(), group.launches) {
            (0, _) => {
                group.scale_in(now);
                return Ok(group.lowered_by);
            }
            (count, Launches::Succeed) => self.launch(name, count, Arrival::Booting)?,
            (_, Launches::Fail) => {
                group.fail_launch(now);
                self.reconcile_in(self.pace.launch_retry, name);
            }
            (_, Launches::Stall) => {}
        }
        Ok(None)
    }

    /// Adds instances, at once unless an emulator has to name them.
    pub(crate) fn launch(&mut self, group: &str, count: usize, arrival: Arrival) -> AwsResult<()> {
        self.cloud.group_mut(group)?.awaited.extend(std::iter::repeat_n(arrival, count));
        if !self.cloud.emulated {
            let ids = (0..count).map(|_| format!("i-0{:016x}", self.random.u64(..))).collect();
            self.adopt(group, ids);
        }
        Ok(())
    }

    /// Gives ids to the instances that a group awaits. Their nodes will be `<group>-<n>`.
    pub(crate) fn adopt(&mut self, name: &str, ids: Vec<String>) {
        for id in ids {
            let number = self.cloud.named.entry(name.to_owned()).or_default();
            *number += 1;
            let node = format!("{name}-{number}");
            let Ok(group) = self.cloud.group_mut(name) else { return };
            let (state, age) = match group.awaited.pop_front() {
                Some(Arrival::Established) => (InstanceState::InService, MACHINE_AGE),
                Some(Arrival::InService) => (InstanceState::InService, Duration::ZERO),
                _ => (InstanceState::Pending, Duration::ZERO),
            };
            group.launch(id.clone(), node, state, self.clock.ago(age));
            if age == MACHINE_AGE {
                self.join(&id, age).ok();
            } else if let Some(mishap) = group.mishaps.pop_front() {
                self.mishaps.insert(id, mishap);
            }
        }
    }

    /// Registers an instance's node, once, as having been ready for `age`.
    pub(crate) fn join(&mut self, id: &str, age: Duration) -> AwsResult<()> {
        let (group, mishap) = (self.cloud.group_with(id)?, self.mishaps.get(id));
        if let Some(instance) = group.instance(id).filter(|instance| instance.is_live())
            && mishap != Some(&Mishap::NeverJoins)
            && self.joined.insert(id.to_owned())
        {
            let (key, traits) = (Key::global(&instance.node), &group.traits);
            let since = kubernetes_time(self.clock.ago(age));
            let provider_id = format!("aws:///{}/{id}", traits.zone);
            let mut node =
                manifests::node(&key.name, &provider_id, group.instance_type, traits, &since);
            mishap.into_iter().for_each(|mishap| manifests::spoil(&mut node, mishap));
            // Only a name that is taken can fail, and then the instance never joins, as in life.
            self.cluster.add(kinds::NODES, &key, node).ok();
            // Second, because it is what makes a real scheduler retry a pod that met a limit.
            if let Some(limit) = traits.attach_limit {
                self.cluster.add(kinds::CSI_NODES, &key, manifests::csi_node(id, limit)).ok();
            }
        }
        Ok(())
    }

    /// Ends a pod as its kubelet would, unless the kubelet is down or the scenario keeps the pod going.
    fn stop_pod(&mut self, key: Key, uid: String) {
        let known = &self.cluster.known;
        let Some(pod) =
            known.pods.get(&key).filter(|pod| pod.object.metadata.uid.as_ref() == Some(&uid))
        else {
            return;
        };
        let kubelet_up = pod
            .fact
            .node
            .as_ref()
            .and_then(|node| known.nodes.get(node))
            .is_some_and(|node| node.ready);
        let deadline = pod.object.metadata.deletion_timestamp.as_ref();
        let lingers = match pod.fact.workload().and_then(|name| self.stopping.get(name)) {
            None | Some(Stopping::Prompt) => false,
            Some(Stopping::Slow) => deadline.is_some_and(|deadline| self.clock.now() < deadline.0),
            Some(Stopping::Never) => true,
        };
        if kubelet_up && !lingers {
            self.cluster.remove(kinds::PODS, &key);
        } else {
            self.later(self.pace.pod_stop, Task::StopPod { key, uid });
        }
    }
}
