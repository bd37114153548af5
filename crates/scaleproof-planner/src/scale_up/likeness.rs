//! Which groups are alike enough to share a scale-up.

use scaleproof_fit::{Name, NodeShape, Resources};

use super::template::Template;
use crate::Likeness;

/// Labels that name a node, a zone or a group, and say nothing of what a node can run.
const NAMING_LABELS: [&str; 14] = [
    "alpha.eksctl.io/instance-id",
    "alpha.eksctl.io/nodegroup-name",
    "beta.kubernetes.io/fluentd-ds-ready",
    "eks.amazonaws.com/nodegroup",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "k8s.amazonaws.com/eniConfig",
    "kops.k8s.io/instancegroup",
    "kubernetes.io/hostname",
    "lifecycle",
    "topology.ebs.csi.aws.com/zone",
    "topology.k8s.aws/zone-id",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];

impl Likeness {
    pub(super) fn holds(&self, first: &Template, second: &Template) -> bool {
        let (a, b) = (&first.node, &second.node);
        let agree = |key: &Name| a.labels.get(key) == b.labels.get(key);
        let (ignored, tolerances) = match self {
            Self::Labels(keys) => return keys.iter().all(|k| a.labels.contains_key(k) && agree(k)),
            Self::SizeAndLabelsExcept(ignored, tolerances) => (ignored, tolerances),
        };
        let near = |a: i64, b: i64, tolerance| a.abs_diff(b) as f64 <= a.max(b) as f64 * tolerance;
        let both_near = |a: &Resources, b: &Resources, tolerance| {
            near(a.cpu_milli, b.cpu_milli, tolerance) && near(a.memory, b.memory, tolerance)
        };
        let mut keys = a.labels.keys().chain(b.labels.keys());
        let size = |node: &NodeShape| (node.capacity.cpu_milli, node.capacity.pods);
        size(a) == size(b)
            && a.capacity.other == b.capacity.other
            && near(a.capacity.memory, b.capacity.memory, tolerances.memory)
            && both_near(&a.allocatable, &b.allocatable, tolerances.allocatable)
            && both_near(&first.free(), &second.free(), tolerances.free)
            && keys
                .all(|key| agree(key) || NAMING_LABELS.contains(&&**key) || ignored.contains(key))
    }
}
