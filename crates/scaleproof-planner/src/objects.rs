//! Kubernetes objects, reduced to what decisions need.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::{apps::v1 as apps, policy::v1 as policy};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use scaleproof_fit::{Interner, Name, NodeShape, Selector, Tenant, parse_duration};

use crate::Settings;
use crate::time::after;

/// The key of the `NoSchedule` taint on a node that is being removed.
pub const HARD_TAINT: &str = "ToBeDeletedByClusterAutoscaler";
/// The key of the `PreferNoSchedule` taint on an unneeded node.
pub const SOFT_TAINT: &str = "DeletionCandidateOfClusterAutoscaler";

const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const SAFE_LOCAL_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
const MIRROR: &str = "kubernetes.io/config.mirror";
const DEFAULT_GRACE_SECONDS: u32 = 30;
const EVICT_DAEMON: &str = "cluster-autoscaler.kubernetes.io/enable-ds-eviction";
const SCALE_UP_DELAY: &str = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay";
const DELAY_DELETION_PREFIX: &str = "delay-deletion.cluster-autoscaler.kubernetes.io/";
const STARTUP_TAINT_PREFIXES: [&str; 2] = [
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
];
/// The label of a node that has GPUs, or will once its device plug-in runs.
const GPU_LABEL: &str = "k8s.amazonaws.com/accelerator";
pub(crate) const GPU: &str = "nvidia.com/gpu";

/// A node.
#[derive(Debug, Clone)]
pub struct Node {
    /// What it offers to pods.
    pub shape: Arc<NodeShape>,
    /// The instance id in its provider id, if that is an AWS one.
    pub instance: Option<Name>,
    /// Whether its conditions are good.
    pub healthy: bool,
    /// When it joined.
    pub created: Timestamp,
    /// Whether an annotation asks for its instance to be spared a little longer.
    pub delays_deletion: bool,
    /// Whether an annotation exempts it from scale-down.
    pub opted_out: bool,
}

/// A pod.
#[derive(Debug, Clone)]
pub struct Pod {
    /// `namespace/name`.
    pub id: Name,
    /// Its uid, kept while it has no node, for the events about it.
    pub uid: Option<Name>,
    /// What the scheduler sees of it.
    pub tenant: Tenant,
    /// Its termination grace period.
    pub grace_seconds: u32,
    /// When it was created.
    pub created: Timestamp,
    pub(crate) scale_up_delay: Duration,
    pub(crate) scheduler: Name,
    pub(crate) evict_daemon: Option<bool>,
    pub(crate) node: Option<Name>,
    pub(crate) nominated_node: Option<Name>,
    pub(crate) controller: Option<Controller>,
    pub(crate) deletion_due: Option<Timestamp>,
    pub(crate) safe_to_evict: Option<bool>,
    pub(crate) unschedulable: bool,
    pub(crate) gated: bool,
    pub(crate) finished: bool,
    pub(crate) priority: Option<i32>,
    pub(crate) mirror: bool,
    pub(crate) holds_local_data: bool,
}

/// The object that keeps a pod in existence.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Controller {
    /// Its kind.
    pub kind: Name,
    /// Its namespace.
    pub namespace: Name,
    /// Its name.
    pub name: Name,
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
    pub(crate) pod: Tenant,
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
            created: created(&node.metadata),
            delays_deletion: (node.metadata.annotations.iter().flatten())
                .any(|(key, _)| key.starts_with(DELAY_DELETION_PREFIX)),
            healthy: holds("Ready")
                && !holds("DiskPressure")
                && !holds("NetworkUnavailable")
                && !shape.has_taint("node.kubernetes.io/not-ready"),
            opted_out: annotation(&node.metadata, SCALE_DOWN_DISABLED) == Some("true"),
            instance,
            shape: shape.into(),
        }
    }

    /// Whether it is in a state to run the pods that it is meant for.
    pub(crate) fn is_ready(&self, settings: &Settings) -> bool {
        let shape = &self.shape;
        self.healthy
            && !shape.taints.iter().any(|taint| is_startup_taint(&taint.key, settings))
            && (shape.allocatable.other_amount(GPU) > 0 || !shape.labels.contains_key(GPU_LABEL))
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
        let scheduler = spec.and_then(|s| s.scheduler_name.as_deref());
        let owner = meta.owner_references.iter().flatten().find(|o| o.controller == Some(true));
        let mut conditions = status.and_then(|s| s.conditions.as_ref()).into_iter().flatten();
        Self {
            id: format!("{namespace}/{}", meta.name.as_deref().unwrap_or_default()).into(),
            uid: meta.uid.as_deref().filter(|_| node.is_none()).map(Name::from),
            tenant: interner.pod(pod),
            created: created(meta),
            scale_up_delay: (annotation(meta, SCALE_UP_DELAY))
                .and_then(|text| parse_duration(text).ok())
                .unwrap_or_default(),
            scheduler: interner.name(scheduler.unwrap_or("default-scheduler")),
            evict_daemon: annotation(meta, EVICT_DAEMON).map(|value| value == "true"),
            grace_seconds: (spec.and_then(|s| s.termination_grace_period_seconds))
                .map_or(DEFAULT_GRACE_SECONDS, |s| s.max(0).try_into().unwrap_or(u32::MAX)),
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
            priority: spec.and_then(|s| s.priority),
            mirror: annotation(meta, MIRROR).is_some(),
            holds_local_data: holds_local_data(pod),
            node,
            nominated_node,
        }
    }

    /// Whether it has no node, and its scheduler is not expected to find one.
    pub fn needs_node(&self, settings: &Settings) -> bool {
        self.node.is_none()
            && (self.unschedulable || settings.growth.bypassed_schedulers.contains(&self.scheduler))
    }

    /// The node that it is bound to.
    pub fn node(&self) -> Option<&Name> {
        self.node.as_ref()
    }

    /// What keeps it in existence.
    pub fn controller(&self) -> Option<&Controller> {
        self.controller.as_ref()
    }

    /// Whether the pod exists for its node's sake, and so never moves to another.
    pub(crate) fn belongs_to_node(&self) -> bool {
        self.mirror || self.is_daemon()
    }

    /// Whether a daemon set runs it.
    pub fn is_daemon(&self) -> bool {
        self.controller.as_ref().is_some_and(|c| &*c.kind == "DaemonSet")
    }

    /// Whether it has outlasted its deletion by so much that its kubelet must have given up.
    pub(crate) fn is_stuck(&self, settings: &Settings, now: Timestamp) -> bool {
        let grace = Duration::from_secs(self.grace_seconds.into());
        let margin = grace.saturating_add(settings.settling_time());
        self.deletion_due.is_some_and(|due| after(due, margin) < now)
    }

    /// Whether it counts as being on its node.
    pub(crate) fn resides(&self, settings: &Settings) -> bool {
        !self.finished && !self.is_expendable(settings)
    }

    pub(crate) fn is_expendable(&self, settings: &Settings) -> bool {
        self.priority.is_some_and(|priority| priority < settings.expendable_below)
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
        let template = set.spec.as_ref().map(|spec| &spec.template);
        let meta = ObjectMeta {
            namespace: set.metadata.namespace.clone(),
            labels: template.and_then(|template| template.metadata.as_ref()?.labels.clone()),
            ..ObjectMeta::default()
        };
        Self {
            controller: Controller::new("DaemonSet", &set.metadata, interner),
            pod: interner.tenant(&meta, template.and_then(|t| t.spec.as_ref()), None),
        }
    }
}

pub(crate) fn is_startup_taint(key: &Name, settings: &Settings) -> bool {
    STARTUP_TAINT_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
        || settings.startup_taint_prefixes.iter().any(|prefix| key.starts_with(&**prefix))
        || settings.startup_taints.contains(key)
}

fn created(meta: &ObjectMeta) -> Timestamp {
    meta.creation_timestamp.as_ref().map_or(Timestamp::MIN, |time| time.0)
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
