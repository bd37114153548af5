//! What a new node of a group would look like.

use std::collections::BTreeMap;
use std::sync::Arc;

use scaleproof_fit::{
    Labels, Misfit, Name, NodeShape, Occupancy, PodShape, Taint, TaintEffect, admits, fits,
};

use crate::cluster::{Cluster, Site};
use crate::{Controller, Group, HARD_TAINT, Machine, Pass, SOFT_TAINT, Sizing};

const NEW_NODE_NAME: &str = "new-node";
const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
const DEFAULT_POD_SLOTS: i64 = 110;

/// Taints that tell of one node's state, not of its group.
const PASSING_TAINT_PREFIXES: [&str; 7] = [
    HARD_TAINT,
    SOFT_TAINT,
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "status-taint.cluster-autoscaler.kubernetes.io/",
];

/// A new node, with the pods that every node of its group runs.
pub(super) struct Template {
    pub(super) node: NodeShape,
    pub(super) daemons: Occupancy,
}

/// A real node of a group. It is remembered, because it knows better than the instance type what
/// is allocatable, until the group is changed to launch something else.
#[derive(Debug, Clone)]
pub(crate) struct Sample {
    node: NodeShape,
    daemons: Vec<(Option<Controller>, Arc<PodShape>)>,
    sizing: Sizing,
    tags: BTreeMap<String, String>,
}

impl Template {
    pub(super) fn of(
        pass: Pass<'_>,
        group: &Group,
        cluster: &Cluster<'_>,
        samples: &mut BTreeMap<Name, Sample>,
    ) -> Option<Self> {
        let healthy = (group.instances.iter())
            .filter_map(|instance| cluster.site_of(instance))
            .filter(|site| site.node.ready && !site.leaving && !site.node.shape.cordoned);
        // A taint that only some nodes have was put there by hand, and new nodes will lack it.
        if let Some(site) = healthy.min_by_key(|site| lasting_taints(&site.node.shape).count()) {
            samples.insert(group.name.clone(), Sample::new(site, group));
        }
        let sample =
            samples.get(&group.name).filter(|s| s.sizing == group.sizing && s.tags == group.tags);
        match (sample, &group.sizing) {
            (Some(sample), _) => Some(Self::new(pass, sample.node.clone(), &sample.daemons)),
            (None, Sizing::Known(machine)) => Some(Self::new(pass, described(group, machine), &[])),
            (None, _) => None,
        }
    }

    /// Daemon sets count even where the sample, having just joined, does not run them yet.
    fn new(
        pass: Pass<'_>,
        node: NodeShape,
        sampled: &[(Option<Controller>, Arc<PodShape>)],
    ) -> Self {
        let mut daemons = Occupancy::default();
        sampled.iter().for_each(|(_, shape)| daemons.add(shape));
        for set in &pass.snapshot.workloads.daemon_sets {
            let counted = sampled.iter().any(|(owner, _)| owner.as_ref() == Some(&set.controller));
            if !counted && admits(&set.shape, &node).is_ok() {
                daemons.add(&set.shape);
            }
        }
        Self { node, daemons }
    }

    pub(super) fn fits(&self, pod: &PodShape) -> Result<(), Misfit> {
        fits(pod, &self.node, &self.daemons)
    }
}

impl Sample {
    fn new(site: &Site<'_>, group: &Group) -> Self {
        let shape = &site.node.shape;
        let mut labels = Labels::clone(&shape.labels);
        labels.insert(HOSTNAME_LABEL.into(), NEW_NODE_NAME.into());
        let daemons =
            site.residents.iter().filter(|pod| pod.belongs_to_node() && pod.deletion_due.is_none());
        Self {
            node: NodeShape {
                name: NEW_NODE_NAME.into(),
                labels: Arc::new(labels),
                taints: lasting_taints(shape).cloned().collect(),
                ..shape.clone()
            },
            daemons: daemons.map(|pod| (pod.controller.clone(), pod.shape.clone())).collect(),
            sizing: group.sizing.clone(),
            tags: group.tags.clone(),
        }
    }
}

fn lasting_taints(node: &NodeShape) -> impl Iterator<Item = &Taint> {
    (node.taints.iter())
        .filter(|taint| !PASSING_TAINT_PREFIXES.iter().any(|p| taint.key.starts_with(p)))
}

/// A node as the instance type and the group's tags describe it. Malformed tags are skipped.
fn described(group: &Group, machine: &Machine) -> NodeShape {
    let mut capacity = machine.capacity.clone();
    capacity.pods = DEFAULT_POD_SLOTS;
    for (resource, quantity) in group.template_tags("resources") {
        capacity.set(resource, quantity).ok();
    }

    let mut labels = vec![
        (HOSTNAME_LABEL, NEW_NODE_NAME),
        ("kubernetes.io/os", "linux"),
        ("kubernetes.io/arch", &machine.architecture),
        ("node.kubernetes.io/instance-type", &machine.instance_type),
    ];
    if let Some(zone) = group.zones.first() {
        let region = zone.trim_end_matches(|c: char| c.is_ascii_lowercase());
        labels.push(("topology.kubernetes.io/zone", zone));
        labels.push(("topology.kubernetes.io/region", region));
    }
    labels.extend(group.template_tags("label"));

    let taints = group.template_tags("taint").filter_map(|(key, tag)| {
        let (value, effect) = tag.split_once(':')?;
        Some(Taint {
            key: key.into(),
            value: value.into(),
            effect: TaintEffect::from_name(effect)?,
        })
    });
    NodeShape {
        name: NEW_NODE_NAME.into(),
        labels: Arc::new(labels.into_iter().map(|(k, v)| (k.into(), v.into())).collect()),
        taints: taints.collect(),
        cordoned: false,
        allocatable: capacity.clone(),
        capacity,
    }
}
