//! Staging the cloud.

use std::collections::BTreeMap;

use super::{MACHINE_AGE, Staged, StagingError};
use crate::World;
use crate::cloud::{Arrival, Group, InstanceType, LaunchSource, Launches, Mishap, NodeTraits, eks};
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
    /// How many more instances it has that are in service and have no node.
    pub unjoined: usize,
    /// What its nodes are like.
    pub traits: NodeTraits,
    /// Where its instance type is stated.
    pub source: Source,
    /// What happens when it needs more.
    pub launches: Launches,
    /// Its tags.
    pub tags: BTreeMap<String, String>,
}

/// Where a group's instance type is stated.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    /// In a launch configuration.
    Configuration,
    /// In a launch template.
    Template,
    /// In a mixed instances policy, which overrides a template of a smaller type.
    Mixed,
    /// The same, and EKS manages the group and knows its labels and taints.
    Eks,
}

impl GroupSpec {
    /// A group with nothing unusual, at its desired capacity.
    pub fn new(size: GroupFact, instance_type: &'static InstanceType) -> Self {
        Self {
            nodes: size.desired,
            size,
            instance_type,
            unjoined: 0,
            traits: NodeTraits::default(),
            source: Source::Configuration,
            launches: Launches::Succeed,
            tags: BTreeMap::new(),
        }
    }
}

impl World {
    /// Adds a group with its instances and their nodes.
    pub async fn add_group(&self, mut spec: GroupSpec) -> Staged {
        self.stage(|state| {
            let (name, created) = (spec.size.name.clone(), state.clock.ago(MACHINE_AGE));
            let template = format!("{name}-template");
            let source = match spec.source {
                Source::Configuration => LaunchSource::Configuration,
                Source::Template => {
                    state.cloud.add_launch_template(&template, spec.instance_type);
                    LaunchSource::Template(template)
                }
                Source::Mixed | Source::Eks => {
                    state.cloud.add_launch_template(&template, &InstanceType::ALL[0]);
                    LaunchSource::Mixed(template)
                }
            };
            if spec.source == Source::Eks {
                spec.tags.insert(eks::CLUSTER_TAG.to_owned(), "scaleproof".to_owned());
                spec.tags.insert(eks::NODEGROUP_TAG.to_owned(), name.clone());
                spec.traits.labels.insert("eks.amazonaws.com/nodegroup".to_owned(), name.clone());
            }
            let group = Group::new(spec.size, spec.instance_type, source, created)?;
            let group = state.cloud.add_group(group)?;
            (group.tags, group.traits) = (spec.tags, spec.traits);
            group.mishaps = vec![Mishap::NeverJoins; spec.unjoined].into();
            state.launch(&name, spec.nodes, Arrival::Established)?;
            state.launch(&name, spec.unjoined, Arrival::InService)?;
            state.set_launches(&name, spec.launches)
        })
        .await?;
        self.nodes_admitted().await
    }

    /// Deletes a group that has no instance, as someone other than the subject.
    pub async fn remove_group(&self, group: &str) -> Staged {
        self.stage(|state| Ok(state.cloud.remove_group(group, false)?)).await
    }

    /// Sets a group's minimum and maximum.
    pub async fn bound_group(&self, group: &str, min: usize, max: usize) -> Staged {
        self.stage(|state| Ok(state.cloud.group_mut(group)?.set_bounds(min, max)?)).await
    }

    /// Makes something go wrong with the next instance of a group that has no mishap coming yet.
    pub async fn add_mishap(&self, group: &str, mishap: Mishap) -> Staged {
        self.stage(|state| {
            state.cloud.group_mut(group)?.mishaps.push_back(mishap);
            Ok(())
        })
        .await
    }

    /// Sets whether a group's instances linger in `Terminating`.
    pub async fn set_slow_to_shut_down(&self, group: &str, slow: bool) -> Staged {
        self.stage(|state| {
            state.cloud.group_mut(group)?.slow_to_shut_down = slow;
            Ok(())
        })
        .await
    }

    /// Ends a node's instance without warning. Its group wants another.
    pub async fn reclaim_instance(&self, node: &str) -> Staged {
        self.stage(|state| {
            let (id, now) = (state.instance_behind(node)?, state.clock.now());
            Ok(state.cloud.group_with(&id)?.terminate(&id, false, now).map(drop)?)
        })
        .await
    }

    /// Takes a node's instance out of its group, which shrinks. The node keeps running.
    pub async fn detach_instance(&self, node: &str) -> Staged {
        self.stage(|state| {
            let id = state.instance_behind(node)?;
            let group = state.cloud.group_with(&id)?;
            group.set_desired(group.size().desired.saturating_sub(1))?;
            group.remove_instance(&id);
            state.detached.insert(id);
            Ok(())
        })
        .await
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
    pub(super) fn instance_behind(&self, node: &str) -> Staged<String> {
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
