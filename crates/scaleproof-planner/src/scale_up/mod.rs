//! Finding nodes for pending pods: existing ones, upcoming ones, new ones, then new groups.

mod bins;
mod expander;
mod likeness;
mod pending;
mod search;
mod source;
mod template;

use self::search::Search;
use self::source::Source;
pub(crate) use self::template::Sample;
use self::template::Template;
use crate::cluster::Cluster;
use crate::launches::Supply;
use crate::{Group, GroupCreation, Memory, Pass, Plan, ScaleUp, Sizing, owned_groups};

/// What the simulation borrows for as long as the plan is being made.
#[derive(Default)]
pub(crate) struct Workshop {
    blueprints: Vec<Group>,
    templates: Vec<Option<Template>>,
}

pub(crate) fn decide<'a>(
    pass: Pass<'a>,
    workshop: &'a mut Workshop,
    cluster: &mut Cluster<'a>,
    supply: &[Supply],
    memory: &mut Memory,
    plan: &mut Plan,
) {
    let Workshop { blueprints, templates } = workshop;
    *blueprints = owned_groups::blueprints(pass);
    let groups = pass.snapshot.groups.iter().chain(&*blueprints);
    let template = |group| Template::of(pass, group, cluster, &mut memory.samples);
    *templates = groups.clone().map(template).collect();
    let sources = groups.zip(&*templates).enumerate().map(|(place, (group, template))| {
        let upcoming = pass.snapshot.actuation.growing_to(&group.name).unwrap_or(0);
        let supply = supply.get(place).copied().unwrap_or(Supply { upcoming, ..Supply::default() });
        Source::new(group, template.as_ref(), supply)
    });

    let pods = pending::place_on_existing_nodes(pass, cluster, plan);
    let batches = bins::batches(pods, &memory.promises);
    // Nodes that do not exist yet must not be counted on when others are removed.
    let checkpoint = cluster.layout.checkpoint();
    let mut search = Search::new(pass, cluster, sources.collect(), batches, &memory.backoffs, plan);
    search.run();
    let Search { sources, promises, .. } = search;
    cluster.layout.roll_back(checkpoint);
    memory.promises = promises;

    let (existing, created) = sources.split_at(pass.snapshot.groups.len());
    for source in existing.iter().filter(|source| source.ordered > 0) {
        let (group, from) = (source.group.name.clone(), source.group.desired);
        plan.scale_ups.push(ScaleUp { group, from, to: source.size(), pods: source.served });
    }
    for Source { group, ordered, served, .. } in created.iter().filter(|source| source.ordered > 0)
    {
        if let Sizing::Known(machine) = &group.sizing {
            plan.group_creations.push(GroupCreation {
                group: group.name.clone(),
                instance_type: machine.instance_type.clone(),
                desired: *ordered,
                max: group.max,
                pods: *served,
            });
        }
    }
}
