//! Staging the cloud.

use std::collections::BTreeMap;

use super::{MACHINE_AGE, Staged, StagingError};
use crate::World;
use crate::cloud::{Arrival, Group, InstanceType, LaunchSource, Launches};
use crate::trace::GroupFact;
use crate::world::State;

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

impl World {
    /// Adds a group with its instances and their nodes.
    pub async fn add_group(&self, spec: GroupSpec) -> Staged {
        self.stage(|state| {
            let (name, created) = (spec.size.name.clone(), state.clock.ago(MACHINE_AGE));
            let group =
                Group::new(spec.size, spec.instance_type, LaunchSource::Configuration, created)?;
            state.cloud.add_group(group)?.tags = spec.tags;
            state.launch(&name, spec.nodes, Arrival::Established)?;
            state.set_launches(&name, spec.launches)
        })
        .await?;
        self.nodes_admitted().await
    }

    /// Sets a tag on a group.
    pub async fn tag_group(&self, group: &str, key: String, value: String) -> Staged {
        self.stage(|state| {
            state.cloud.group_mut(group)?.tags.insert(key, value);
            Ok(())
        })
        .await
    }

    /// Sets what happens from now on when a group needs an instance.
    pub async fn set_launches(&self, group: &str, launches: Launches) -> Staged {
        self.stage(|state| state.set_launches(group, launches)).await
    }

    /// Delivers at once up to `count` of the instances that a group lacks, whatever its launches do.
    pub async fn deliver_instances(&self, group: &str, count: usize) -> Staged {
        self.stage(|state| {
            let count = count.min(state.cloud.group_mut(group)?.shortfall());
            Ok(state.launch(group, count, Arrival::InService)?)
        })
        .await
    }

    /// Sets a group's desired capacity, as someone other than the subject.
    pub async fn resize_group(&self, group: &str, desired: usize) -> Staged {
        self.stage(|state| Ok(state.cloud.group_mut(group)?.set_desired(desired)?)).await
    }

    /// Protects a node's instance from scale-in, as someone other than the subject.
    pub async fn protect_instance(&self, node: &str) -> Staged {
        self.stage(|state| {
            let id = state.instance_behind(node)?;
            state.cloud.group_with(&id)?.edit_instance(&id, |instance| instance.protected = true);
            Ok(())
        })
        .await
    }

    /// Adds a launch template.
    pub async fn add_launch_template(
        &self,
        name: &str,
        instance_type: &'static InstanceType,
    ) -> Staged {
        self.stage(|state| {
            state.cloud.add_launch_template(name, instance_type);
            Ok(())
        })
        .await
    }

    /// Sets how many groups the account may have.
    pub fn set_group_quota(&self, quota: usize) {
        self.change(None, |state| state.cloud.group_quota = quota);
    }
}

impl State {
    fn instance_behind(&self, node: &str) -> Staged<String> {
        match self.trace.ledger().instance_of(node) {
            Some(instance) => Ok(instance.id.clone()),
            None => Err(StagingError(format!("no instance stands behind node {node}"))),
        }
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
