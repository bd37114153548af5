//! Kubernetes objects, reduced to what decisions need.

use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::{apps::v1 as apps, policy::v1 as policy};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use scaleproof_fit::{Interner, Labels, Name, NodeShape, PodShape, Selector};

/// The key of the `NoSchedule` taint on a node that is being removed.
pub const HARD_TAINT: &str = "ToBeDeletedByClusterAutoscaler";
/// The key of the `PreferNoSchedule` taint on an unneeded node.
pub const SOFT_TAINT: &str = "DeletionCandidateOfClusterAutoscaler";

const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const SAFE_LOCAL_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
const MIRROR: &str = "kubernetes.io/config.mirror";
const DEFAULT_GRACE_SECONDS: u32 = 30;
/// Pods below this priority neither cause a scale-up nor keep a node.
const EXPENDABLE_BELOW: i32 = -10;

/// A node.
#[derive(Debug, Clone)]
pub struct Node {
    /// What it offers to pods.
    pub shape: NodeShape,
    /// The instance id in its provider id, if that is an AWS one.
    pub instance: Option<Name>,
    /// Whether it is in a state to run new pods.
    pub ready: bool,
    /// Whether an annotation exempts it from scale-down.
    pub opted_out: bool,
}

/// A pod.
#[derive(Debug, Clone)]
pub struct Pod {
    /// `namespace/name`.
    pub id: Name,
    /// What it asks of a node.
    pub shape: Arc<PodShape>,
    /// Its termination grace period.
    pub grace_seconds: u32,
    pub(crate) namespace: Name,
    pub(crate) labels: Arc<Labels>,
    pub(crate) node: Option<Name>,
    pub(crate) nominated_node: Option<Name>,
    pub(crate) controller: Option<Controller>,
    pub(crate) deletion_due: Option<Timestamp>,
    pub(crate) safe_to_evict: Option<bool>,
    pub(crate) unschedulable: bool,
    pub(crate) gated: bool,
    pub(crate) finished: bool,
    pub(crate) expendable: bool,
    pub(crate) mirror: bool,
    pub(crate) holds_local_data: bool,
}

/// The object that keeps a pod in existence.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Controller {
    pub(crate) kind: Name,
    namespace: Name,
    name: Name,
}

/// A pod disruption budget.
#[derive(Debug, Clone)]
pub struct Budget {
    pub(crate) name: Name,
    pub(crate) namespace: Name,
    /// A budget without a selector covers no pod.
    pub(crate) selector: Option<Selector>,
    pub(crate) disruptions_allowed: i32,
}

/// A daemon set, whose pod takes room on every new node that admits it.
#[derive(Debug, Clone)]
pub struct DaemonSet {
    pub(crate) controller: Controller,
    pub(crate) shape: Arc<PodShape>,
}

impl Node {
    /// Reduces a Kubernetes node.
    pub fn new(node: &core::Node, interner: &mut Interner) -> Self {
        let shape = interner.node(node);
        let conditions = node.status.as_ref().and_then(|s| s.conditions.as_deref());
        let holds = |kind| {
            (conditions.into_iter().flatten()).any(|c| c.type_ == kind && c.status == "True")
        };
        let instance = (node.spec.as_ref())
            .and_then(|spec| spec.provider_id.as_deref()?.strip_prefix("aws://")?.rsplit_once('/'))
            .map(|(_zone, id)| id.into());
        Self {
            ready: holds("Ready")
                && !holds("DiskPressure")
                && !holds("NetworkUnavailable")
                && !shape.has_taint("node.kubernetes.io/not-ready"),
            opted_out: annotation(&node.metadata, SCALE_DOWN_DISABLED) == Some("true"),
            instance,
            shape,
        }
    }

    /// The node's name.
    pub fn name(&self) -> &Name {
        &self.shape.name
    }
}

impl Pod {
    /// Reduces a Kubernetes pod.
    pub fn new(pod: &core::Pod, interner: &mut Interner) -> Self {
        let (meta, spec, status) = (&pod.metadata, pod.spec.as_ref(), pod.status.as_ref());
        let namespace = interner.name(meta.namespace.as_deref().unwrap_or_default());
        let mut node_name =
            |name: Option<&str>| name.filter(|n| !n.is_empty()).map(|n| interner.name(n));
        let node = node_name(spec.and_then(|s| s.node_name.as_deref()));
        let nominated_node = node_name(status.and_then(|s| s.nominated_node_name.as_deref()));
        let owner = meta.owner_references.iter().flatten().find(|o| o.controller == Some(true));
        let mut conditions = status.and_then(|s| s.conditions.as_ref()).into_iter().flatten();
        Self {
            id: format!("{namespace}/{}", meta.name.as_deref().unwrap_or_default()).into(),
            shape: interner.pod(pod),
            grace_seconds: (spec.and_then(|s| s.termination_grace_period_seconds))
                .map_or(DEFAULT_GRACE_SECONDS, |s| s.max(0).try_into().unwrap_or(u32::MAX)),
            labels: interner.labels(meta.labels.as_ref()),
            controller: owner.map(|owner| Controller {
                kind: interner.name(&owner.kind),
                namespace: namespace.clone(),
                name: interner.name(&owner.name),
            }),
            deletion_due: meta.deletion_timestamp.as_ref().map(|time| time.0),
            // Any value but "true", such as "on-completion", asks for the pod to be left alone.
            safe_to_evict: annotation(meta, SAFE_TO_EVICT).map(|value| value == "true"),
            unschedulable: conditions.any(|c| {
                c.type_ == "PodScheduled"
                    && c.status == "False"
                    && c.reason.as_deref() == Some("Unschedulable")
            }),
            gated: spec.and_then(|s| s.scheduling_gates.as_ref()).is_some_and(|g| !g.is_empty()),
            finished: matches!(
                status.and_then(|s| s.phase.as_deref()),
                Some("Succeeded" | "Failed")
            ),
            expendable: spec.and_then(|s| s.priority).is_some_and(|p| p < EXPENDABLE_BELOW),
            mirror: annotation(meta, MIRROR).is_some(),
            holds_local_data: holds_local_data(pod),
            namespace,
            node,
            nominated_node,
        }
    }

    /// Whether the pod exists for its node's sake, and so never moves to another.
    pub(crate) fn belongs_to_node(&self) -> bool {
        self.mirror || self.controller.as_ref().is_some_and(|c| &*c.kind == "DaemonSet")
    }
}

impl Controller {
    /// Identifies an object of the given kind.
    pub fn new(kind: &str, meta: &ObjectMeta, interner: &mut Interner) -> Self {
        Self {
            kind: interner.name(kind),
            namespace: interner.name(meta.namespace.as_deref().unwrap_or_default()),
            name: interner.name(meta.name.as_deref().unwrap_or_default()),
        }
    }
}

impl Budget {
    /// Reduces a Kubernetes budget.
    pub fn new(budget: &policy::PodDisruptionBudget, interner: &mut Interner) -> Self {
        let allowed: Option<i32> =
            budget.status.as_ref().and_then(|s| s.disruptions_allowed.into());
        Self {
            name: interner.name(budget.metadata.name.as_deref().unwrap_or_default()),
            namespace: interner.name(budget.metadata.namespace.as_deref().unwrap_or_default()),
            selector: budget.spec.as_ref().and_then(|s| s.selector.as_ref()).map(Selector::from),
            disruptions_allowed: allowed.unwrap_or(0),
        }
    }
}

impl DaemonSet {
    /// Reduces a Kubernetes daemon set.
    pub fn new(set: &apps::DaemonSet, interner: &mut Interner) -> Self {
        let spec = set.spec.as_ref().and_then(|spec| spec.template.spec.as_ref());
        Self {
            controller: Controller::new("DaemonSet", &set.metadata, interner),
            shape: interner.pod_spec(spec.unwrap_or(&core::PodSpec::default())),
        }
    }
}

fn annotation<'a>(meta: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    meta.annotations.as_ref()?.get(key).map(String::as_str)
}

fn holds_local_data(pod: &core::Pod) -> bool {
    let disposable = annotation(&pod.metadata, SAFE_LOCAL_VOLUMES).unwrap_or_default();
    let mut volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    volumes.any(|volume| {
        let on_disk =
            (volume.empty_dir.as_ref()).is_some_and(|d| d.medium.as_deref() != Some("Memory"));
        (on_disk || volume.host_path.is_some())
            && !disposable.split(',').any(|name| name.trim() == volume.name)
    })
}
