//! The groups of a dump, completed with what it says of their machines.

use std::collections::BTreeMap;

use aws_sdk_autoscaling::types::AutoScalingGroup;
use scaleproof_fit::Name;
use scaleproof_planner::{EksTraits, Group, Launch, Machine, Sizing};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess};

use super::Gaps;
use super::replies::{self, Activity, InstanceType, LaunchConfiguration, TemplateVersion};
use crate::Options;
use crate::aws::{Described, EksDescription, MachineSource, Nodegroup, Selection, launch};

const GROUPS: &str = "AutoScalingGroups";

#[derive(Default)]
pub(super) struct CloudDump {
    /// `None` until a description has been seen, which may be of no group.
    groups: Option<BTreeMap<String, AutoScalingGroup>>,
    /// Whether the last description said that more would follow.
    is_partial: bool,
    launches: BTreeMap<String, Vec<Launch>>,
    templates: Vec<TemplateVersion>,
    configurations: BTreeMap<String, String>,
    machines: BTreeMap<Name, Machine>,
    nodegroups: BTreeMap<Nodegroup, EksTraits>,
}

impl CloudDump {
    /// Reads the value of `key`, if that is the main part of a reply.
    pub(super) fn read_part<'de, A: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut A,
    ) -> Result<bool, A::Error> {
        match key {
            GROUPS => self.add_groups(map.next_value()?),
            "Activities" => {
                for activity in map.next_value::<Vec<Activity>>()? {
                    let launches = self.launches.entry(activity.auto_scaling_group_name.clone());
                    launches.or_default().extend(launch(&activity.into()));
                }
            }
            "LaunchTemplateVersions" => self.templates.extend(map.next_value::<Vec<_>>()?),
            "LaunchConfigurations" => {
                let all = map.next_value::<Vec<LaunchConfiguration>>()?.into_iter();
                self.configurations
                    .extend(all.map(|each| (each.launch_configuration_name, each.instance_type)));
            }
            "InstanceTypes" => {
                let all = map.next_value::<Vec<InstanceType>>()?.into_iter().map(Machine::from);
                self.machines.extend(all.map(|machine| (machine.instance_type.clone(), machine)));
            }
            "nodegroup" => {
                let described: EksDescription = map.next_value()?;
                let (cluster, name) =
                    (described.cluster_name.clone(), described.nodegroup_name.clone());
                let traits = described.traits(&name);
                self.nodegroups.insert(Nodegroup { cluster, name }, traits);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn read_group<'de, D: Deserializer<'de>>(
        &mut self,
        group: D,
    ) -> Result<(), D::Error> {
        self.add_groups(vec![replies::Group::deserialize(group)?]);
        Ok(())
    }

    pub(super) fn end_reply(&mut self, part: &str, has_next_page: bool) {
        if part == GROUPS {
            self.is_partial = has_next_page;
        }
    }

    fn add_groups(&mut self, groups: Vec<replies::Group>) {
        let by_name =
            groups.into_iter().map(|group| (group.auto_scaling_group_name.clone(), group.into()));
        self.groups.get_or_insert_default().extend(by_name);
    }

    /// The groups that the flags select, or all if the flags name none.
    pub(super) fn groups(&self, options: &Options, gaps: &mut Gaps) -> Result<Vec<Group>, String> {
        let all = self.groups.as_ref().ok_or(
            "the dump has no groups; add `aws autoscaling describe-auto-scaling-groups --output json`",
        )?;
        if self.is_partial {
            return Err("the groups end with a NextToken, so more follow; save them without --max-items or --no-paginate".into());
        }
        let selection = Selection::new(options);
        let (everything, mut groups) = (Selection::default(), Vec::new());
        let absent =
            selection.iter().flat_map(Selection::names).filter(|name| !all.contains_key(*name));
        gaps.about(absent, "--nodes names groups that the dump lacks", "Describe them too");
        let mut weighted_groups = Vec::new();
        for described in
            all.values().filter_map(|asg| selection.as_ref().unwrap_or(&everything).convert(asg))
        {
            match described {
                Described { group, .. }
                    if selection.as_ref().is_some_and(|s| !s.includes(&group)) => {}
                Described { group, weighted: true, .. } => weighted_groups.push(group.name),
                Described { group, machine, .. } => {
                    groups.push(self.complete(group, machine, gaps))
                }
            }
        }
        gaps.about(
            weighted_groups,
            "Groups with weighted capacity are not managed",
            "Their nodes are left as they are",
        );
        if groups.is_empty() {
            gaps.add(
                "No group of the dump is managed",
                "Check the flags, and the region and account of the dump",
            );
        }
        if selection.is_none() && groups.len() > 1 {
            gaps.add(
                format!(
                    "No flag says which groups are managed, so all {} are taken to be",
                    groups.len()
                ),
                "Give the autoscaler's --nodes or --node-group-auto-discovery",
            );
        }
        Ok(groups)
    }

    /// The instances of every group, managed or not.
    pub(super) fn instances(&self) -> impl Iterator<Item = &str> {
        let groups = self.groups.iter().flat_map(BTreeMap::values);
        groups.flat_map(AutoScalingGroup::instances).filter_map(|instance| instance.instance_id())
    }

    pub(super) fn creatable(&self, options: &Options, gaps: &mut Gaps) -> Vec<Machine> {
        let wanted =
            options.settings().creation.map(|creation| creation.instance_types).unwrap_or_default();
        let unknown = wanted.iter().filter(|name| !self.machines.contains_key(*name));
        gaps.about(
            unknown,
            "Groups cannot be created of types that the dump lacks",
            "Add `aws ec2 describe-instance-types`",
        );
        wanted.iter().filter_map(|name| self.machines.get(name).cloned()).collect()
    }

    fn complete(&self, mut group: Group, source: Option<MachineSource>, gaps: &mut Gaps) -> Group {
        let mut machine = self.machine(source.as_ref());
        match Nodegroup::of(&group).map(|names| self.nodegroups.get(&names).ok_or(names)) {
            Some(Ok(traits)) => group.eks = traits.clone(),
            Some(Err(Nodegroup { cluster, name })) => {
                let describe = format!(
                    "Add `aws eks describe-nodegroup --cluster-name {cluster} --nodegroup-name {name}`"
                );
                machine = machine.and(Err(describe));
            }
            None => {}
        }
        group.sizing = match machine {
            Ok(machine) => Sizing::Known(machine.clone()),
            Err(remedy) => {
                gaps.unsized_groups.insert(group.name.clone(), remedy);
                Sizing::Unknown
            }
        };
        match self.launches.get(&*group.name) {
            Some(launches) => group.launches = launches.clone(),
            None if group.placeholders() > 0 => gaps.add(
                format!("The group {} lacks {} of its instances, which are taken to be on their way", group.name, group.placeholders()),
                "Add `aws autoscaling describe-scaling-activities`, which shows whether their launch failed",
            ),
            None => {}
        }
        group
    }

    /// The error says how to fill the gap.
    fn machine(&self, source: Option<&MachineSource>) -> Result<&Machine, String> {
        let by_attributes =
            || "It names no instance type, so it can grow only from a node of its own".to_owned();
        let instance_type = match source.ok_or_else(by_attributes)? {
            MachineSource::InstanceType(name) => name,
            MachineSource::LaunchConfiguration(name) => (self.configurations.get(name))
                .ok_or("Add `aws autoscaling describe-launch-configurations` and `aws ec2 describe-instance-types`")?,
            MachineSource::LaunchTemplate { name, id, version } => {
                let mut versions = self.templates.iter().filter(|each| {
                    (id.is_some() && each.launch_template_id == *id)
                        || (name.is_some() && each.launch_template_name == *name)
                });
                let found = match version.as_str() {
                    "$Latest" => versions.max_by_key(|each| each.version_number),
                    "$Default" => versions.find(|each| each.default_version),
                    number => versions.find(|each| Ok(each.version_number) == number.parse()),
                };
                let found = found.ok_or_else(|| {
                    let which = id.as_ref().map(|id| ("id", id)).or(name.as_ref().map(|name| ("name", name)));
                    let which = which.map(|(flag, value)| format!(" --launch-template-{flag} {}", quoted(value)));
                    format!("Add `aws ec2 describe-launch-template-versions{}` and `aws ec2 describe-instance-types`", which.unwrap_or_default())
                })?;
                found.launch_template_data.instance_type.as_ref().ok_or_else(by_attributes)?
            }
        };
        self.machines.get(instance_type.as_str()).ok_or_else(|| {
            format!(
                "Add `aws ec2 describe-instance-types --instance-types {}`",
                quoted(instance_type)
            )
        })
    }
}

/// A word from a dump, in a command that someone may paste.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
