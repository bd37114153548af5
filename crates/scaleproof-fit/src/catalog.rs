//! The objects, besides pods and nodes, that placement depends on.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};
use k8s_openapi::api::storage::v1 as storage;
use rustc_hash::FxHashMap;

use crate::selector::NodeAffinity;
use crate::{Labels, Name, NodeShape, PodShape, Selector};

const EBS_DRIVER: &str = "ebs.csi.aws.com";
/// The labels that tie a volume to zones or regions, each with its name of today.
const PLACE_LABELS: [(&str, &str); 4] = [
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("topology.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("topology.kubernetes.io/region", "topology.kubernetes.io/region"),
];

/// A cluster's namespaces and storage.
#[derive(Debug, Clone, Default)]
pub struct Catalog {
    /// Each namespace's labels.
    pub namespaces: FxHashMap<Name, Arc<Labels>>,
    /// Persistent volume claims, by namespace and name.
    pub claims: FxHashMap<(Name, Name), Arc<Claim>>,
    /// Persistent volumes.
    pub volumes: FxHashMap<Name, Arc<Volume>>,
    /// Storage classes.
    pub classes: FxHashMap<Name, Arc<StorageClass>>,
    /// Attach limits, by node.
    pub attach_limits: FxHashMap<Name, Arc<AttachLimits>>,
}

/// A persistent volume claim.
#[derive(Debug)]
pub struct Claim {
    pub(crate) volume: Option<Name>,
    pub(crate) class: Option<Name>,
    /// The node for which its volume is being made.
    pub(crate) selected_node: Option<Name>,
    pub(crate) for_one_pod: bool,
    /// Whether it is being deleted, has lost its volume, or names one that it is not bound to yet.
    pub(crate) unusable: bool,
}

/// A persistent volume.
#[derive(Debug)]
pub struct Volume {
    /// The driver that attaches it, and the driver's name for it.
    pub(crate) attachment: Option<(Name, Name)>,
    affinity: NodeAffinity,
    /// For entries of [`PLACE_LABELS`], the values that a node may have.
    places: Vec<(usize, Vec<Name>)>,
}

/// A storage class.
#[derive(Debug)]
pub struct StorageClass {
    /// The driver that makes a volume once a pod has a node, if the class works that way.
    pub(crate) late_provisioner: Option<Name>,
    topologies: Vec<Selector>,
}

/// How many volumes of each driver a node can attach.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct AttachLimits(pub(crate) Vec<(Name, usize)>);

impl Catalog {
    /// The kind of an object that a pod's volumes refer to, and that is not here.
    pub fn lacks(&self, pod: &PodShape) -> Option<&'static str> {
        pod.claims.iter().find_map(|key| match self.claims.get(key).map(|claim| &**claim) {
            None => Some("PersistentVolumeClaim"),
            Some(Claim { volume: Some(name), .. }) => {
                (!self.volumes.contains_key(name)).then_some("PersistentVolume")
            }
            Some(Claim { class, .. }) => {
                (!self.classes.contains_key(class.as_ref()?)).then_some("StorageClass")
            }
        })
    }
}

impl From<&PersistentVolumeClaim> for Claim {
    fn from(claim: &PersistentVolumeClaim) -> Self {
        let annotation = |key| claim.metadata.annotations.as_ref()?.get(key).map(String::as_str);
        let name = |name: Option<&str>| name.filter(|name| !name.is_empty()).map(Name::from);
        let spec = claim.spec.as_ref();
        let volume = name(spec.and_then(|spec| spec.volume_name.as_deref()));
        let class = annotation("volume.beta.kubernetes.io/storage-class")
            .or(spec.and_then(|spec| spec.storage_class_name.as_deref()));
        let mut modes = spec.and_then(|spec| spec.access_modes.as_ref()).into_iter().flatten();
        Self {
            unusable: claim.metadata.deletion_timestamp.is_some()
                || claim.status.as_ref().is_some_and(|s| s.phase.as_deref() == Some("Lost"))
                || (volume.is_some() && annotation("pv.kubernetes.io/bind-completed").is_none()),
            volume,
            class: name(class),
            selected_node: name(annotation("volume.kubernetes.io/selected-node")),
            for_one_pod: modes.any(|mode| mode == "ReadWriteOncePod"),
        }
    }
}

impl From<&PersistentVolume> for Volume {
    fn from(volume: &PersistentVolume) -> Self {
        let spec = volume.spec.as_ref();
        let csi = spec.and_then(|spec| spec.csi.as_ref()).map(|v| (&*v.driver, &*v.volume_handle));
        // An in-tree volume's id may have the form aws://ZONE/ID.
        let ebs = (spec.and_then(|spec| spec.aws_elastic_block_store.as_ref()))
            .map(|disk| (EBS_DRIVER, disk.volume_id.rsplit('/').next().unwrap_or_default()));
        let places = PLACE_LABELS.iter().enumerate().filter_map(|(index, (key, _))| {
            let values = volume.metadata.labels.as_ref()?.get(*key)?;
            Some((index, values.split("__").map(Name::from).collect()))
        });
        Self {
            attachment: csi.or(ebs).map(|(driver, id)| (driver.into(), id.into())),
            affinity: NodeAffinity::new(
                spec.and_then(|spec| spec.node_affinity.as_ref()?.required.as_ref()),
            ),
            places: places.collect(),
        }
    }
}

impl Volume {
    pub(crate) fn reaches(&self, node: &NodeShape) -> bool {
        let in_place = |(index, values): &(usize, Vec<Name>)| {
            let (key, today) = PLACE_LABELS[*index];
            node.labels.get(key).or(node.labels.get(today)).is_some_and(|v| values.contains(v))
        };
        // A node that is in no zone at all is taken to be in the only one.
        let unplaced = || PLACE_LABELS.iter().all(|(key, _)| !node.labels.contains_key(*key));
        // The scheduler matches a volume's affinity against the labels alone.
        self.affinity.matches(None, &node.labels)
            && (self.places.iter().all(in_place) || unplaced())
    }
}

impl From<&storage::StorageClass> for StorageClass {
    fn from(class: &storage::StorageClass) -> Self {
        let late = class.volume_binding_mode.as_deref() == Some("WaitForFirstConsumer");
        let topologies = class.allowed_topologies.iter().flatten().map(|term| {
            let mut selector = Selector::default();
            for test in term.match_label_expressions.iter().flatten() {
                selector.require(&test.key, "In", &test.values);
            }
            selector
        });
        Self {
            late_provisioner: match class.provisioner.as_str() {
                _ if !late => None,
                "kubernetes.io/no-provisioner" => None,
                "kubernetes.io/aws-ebs" => Some(EBS_DRIVER.into()),
                driver => Some(driver.into()),
            },
            topologies: topologies.collect(),
        }
    }
}

impl StorageClass {
    pub(crate) fn reaches(&self, node: &NodeShape) -> bool {
        self.topologies.is_empty() || self.topologies.iter().any(|t| t.matches(&node.labels))
    }
}

impl From<&storage::CSINode> for AttachLimits {
    fn from(node: &storage::CSINode) -> Self {
        let limits = node.spec.drivers.iter().filter_map(|driver| {
            let count = driver.allocatable.as_ref()?.count?;
            Some((driver.name.as_str().into(), count.try_into().ok()?))
        });
        Self(limits.collect())
    }
}
