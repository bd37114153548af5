//! What a new node of a group would look like.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use scaleproof_fit::{
    AttachLimits, Labels, Layout, Misfit, Name, NodeShape, Resources, Taint, TaintEffect, Tenant,
    admits,
};

use crate::cluster::{Cluster, Site};
use crate::objects::is_startup_taint;
use crate::{
    Controller, EksTraits, Group, HARD_TAINT, Machine, Pass, SOFT_TAINT, Settings, Sizing,
};

const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
const DEFAULT_POD_SLOTS: i64 = 110;
/// Taints that tell of one node's state, not of its group.
const PASSING_TAINT_PREFIXES: [&str; 5] = [
    HARD_TAINT,
    SOFT_TAINT,
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "status-taint.cluster-autoscaler.kubernetes.io/",
];

/// A new node, with the pods that every node of its group runs.
#[derive(Debug, Clone)]
pub(super) struct Template {
    /// It has its group's name.
    pub(super) node: NodeShape,
    attach_limits: Option<Arc<AttachLimits>>,
    daemons: Vec<(Option<Controller>, Tenant)>,
}

/// A real node of a group. It is remembered, because it knows better than the instance type what
/// is allocatable, until the group is changed to launch something else.
#[derive(Debug, Clone)]
pub(crate) struct Sample {
    template: Template,
    recipe: (Sizing, BTreeMap<String, String>, EksTraits),
    /// When the group last had that recipe.
    current_at: Timestamp,
}

impl Template {
    pub(super) fn of(
        pass: Pass<'_>,
        group: &Group,
        cluster: &Cluster<'_>,
        samples: &mut BTreeMap<Name, Sample>,
    ) -> Option<Self> {
        let recipe = (group.sizing.clone(), group.tags.clone(), group.eks.clone());
        let healthy = cluster
            .sites_of(group)
            .filter(|site| site.ready && !site.leaving && !site.node.shape.cordoned);
        // A taint that only some nodes have was put there by hand, and new nodes will lack it.
        let lasting = |site: &&Site| {
            site.node.shape.taints.iter().filter(|taint| lasts(taint, pass.settings)).count()
        };
        let site = healthy.min_by_key(lasting);
        if let Some(site) = site {
            // A node from before a change to its group shows what was launched then.
            let outdated =
                |old: &Sample| old.recipe != recipe && site.node.created <= old.current_at;
            let (recipe, current_at) = (samples.remove(&group.name).filter(outdated))
                .map_or((recipe.clone(), pass.now), |old| (old.recipe, old.current_at));
            let sample = Sample { template: Self::sampled(pass, site), recipe, current_at };
            samples.insert(group.name.clone(), sample);
        }
        let sample = samples.get(&group.name).filter(|old| site.is_some() || old.recipe == recipe);
        let mut template = match (sample, &group.sizing) {
            (Some(sample), _) => sample.template.clone(),
            (None, Sizing::Known(machine)) => {
                Self { node: described(group, machine), attach_limits: None, daemons: Vec::new() }
            }
            (None, _) => return None,
        };
        template.node.name = group.name.clone();
        template.node.taints.retain(|taint| lasts(taint, pass.settings));
        template.match_daemon_sets(pass);
        Some(template)
    }

    fn sampled(pass: Pass<'_>, site: &Site<'_>) -> Self {
        let daemons =
            site.residents().filter(|pod| pod.belongs_to_node() && pod.deletion_due.is_none());
        Self {
            node: NodeShape::clone(&site.node.shape),
            attach_limits: pass.snapshot.catalog.attach_limits.get(site.node.name()).cloned(),
            daemons: daemons.map(|pod| (pod.controller.clone(), pod.tenant.clone())).collect(),
        }
    }

    /// Daemon sets count even where the sample, having just joined, does not run them yet.
    fn match_daemon_sets(&mut self, pass: Pass<'_>) {
        for set in &pass.snapshot.workloads.daemon_sets {
            let owner = Some(set.controller.clone());
            if self.daemons.iter().all(|(other, _)| *other != owner)
                && admits(&set.pod.shape, &self.node).is_ok()
            {
                self.daemons.push((owner, set.pod.clone()));
            }
        }
    }

    /// What its daemon pods leave for others.
    pub(super) fn free(&self) -> Resources {
        let mut free = self.node.allocatable.clone();
        self.daemons.iter().for_each(|(_, daemon)| free.subtract(&daemon.shape.requests));
        free
    }

    /// Adds the group's new node of this number to a layout, if the pod fits on it.
    pub(super) fn open_for<'a>(
        &'a self,
        pod: &'a Tenant,
        number: usize,
        layout: &mut Layout<'a>,
    ) -> Result<usize, Misfit> {
        // No real node can have a slash in its name.
        let name = Name::from(format!("{}/{number}", self.node.name));
        let mut labels = Labels::clone(&self.node.labels);
        labels.insert(HOSTNAME_LABEL.into(), name.clone());
        let node = NodeShape { name, labels: labels.into(), ..self.node.clone() };
        let checkpoint = layout.checkpoint();
        let index = layout.add_new_node(node.into(), self.attach_limits.clone());
        self.daemons.iter().for_each(|(_, daemon)| layout.bind(index, daemon));
        let demand = layout.demand(pod);
        layout.fits(&demand, index).map(|()| index).inspect_err(|_| layout.roll_back(checkpoint))
    }
}

fn lasts(taint: &Taint, settings: &Settings) -> bool {
    !(PASSING_TAINT_PREFIXES.iter().any(|prefix| taint.key.starts_with(prefix))
        || settings.status_taints.contains(&taint.key)
        || is_startup_taint(&taint.key, settings))
}

/// A node as the instance type and the group's tags describe it. Malformed tags are skipped.
fn described(group: &Group, machine: &Machine) -> NodeShape {
    let mut capacity = machine.capacity.clone();
    capacity.pods = DEFAULT_POD_SLOTS;
    for (resource, quantity) in group.template_tags("resources") {
        capacity.set(resource, quantity).ok();
    }

    let mut labels = vec![
        (HOSTNAME_LABEL, &*group.name),
        ("kubernetes.io/os", "linux"),
        ("kubernetes.io/arch", &machine.architecture),
        ("node.kubernetes.io/instance-type", &machine.instance_type),
    ];
    if let Some(zone) = group.zones.first() {
        let region = zone.trim_end_matches(|c: char| c.is_ascii_lowercase());
        labels.push(("topology.kubernetes.io/zone", zone));
        labels.push(("topology.ebs.csi.aws.com/zone", zone));
        labels.push(("topology.kubernetes.io/region", region));
    }
    labels.extend(group.template_tags("label"));
    labels.extend(group.eks.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())));

    let taints = group.template_tags("taint").filter_map(|(key, tag)| {
        let (value, effect) = tag.split_once(':')?;
        Some(Taint {
            key: key.into(),
            value: value.into(),
            effect: TaintEffect::from_name(effect)?,
        })
    });
    NodeShape {
        name: group.name.clone(),
        labels: Arc::new(labels.into_iter().map(|(k, v)| (k.into(), v.into())).collect()),
        taints: taints.chain(group.eks.taints.iter().cloned()).collect(),
        cordoned: false,
        allocatable: capacity.clone(),
        capacity,
    }
}
