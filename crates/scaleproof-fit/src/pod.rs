//! What a pod asks of a node.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{self as core, Container, PodSpec};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde::Serialize;

use crate::selector::NodeTerm;
use crate::{Interner, Name, QuantityError, Resources, Selector, Taint, TaintEffect};

/// The parts of a pod that decide where it can run.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PodShape {
    /// What the scheduler reserves for the pod, one pod slot included.
    pub requests: Resources,
    /// The taints that the pod accepts.
    pub tolerations: Vec<Toleration>,
    /// The ports that the pod opens on its node.
    pub host_ports: Vec<HostPort>,
    /// Hard constraints that [`fits`](crate::fits) does not judge.
    pub unevaluated: Vec<Unevaluated>,
    pub(crate) node_selector: Selector,
    pub(crate) node_affinity: Option<Vec<NodeTerm>>,
}

/// A hard scheduling constraint that this crate cannot judge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Unevaluated {
    /// The pod must run near other pods.
    #[error("required pod affinity")]
    PodAffinity,
    /// The pod must run apart from other pods.
    #[error("required pod anti-affinity")]
    PodAntiAffinity,
    /// The pod has a `DoNotSchedule` spread constraint.
    #[error("a hard topology spread")]
    TopologySpread,
    /// The pod mounts a persistent volume claim, its own or an ephemeral one.
    #[error("a persistent volume claim")]
    VolumeClaim,
    /// The pod uses dynamic resource allocation.
    #[error("a resource claim")]
    ResourceClaim,
    /// One of the pod's requests is not a quantity.
    #[error("an unreadable request")]
    UnreadableRequest,
}

/// A pod's acceptance of some taints. A part that is `None` matches any.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Toleration {
    key: Option<Name>,
    value: Option<Name>,
    effect: Option<TaintEffect>,
}

/// A port opened on the node itself.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct HostPort {
    pub(crate) port: i32,
    protocol: Name,
    /// `None` stands for every address.
    address: Option<Name>,
}

impl PodShape {
    /// Whether one of the pod's tolerations accepts `taint`.
    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerates_parts(&taint.key, &taint.value, taint.effect)
    }

    pub(crate) fn tolerates_parts(&self, key: &str, value: &str, effect: TaintEffect) -> bool {
        self.tolerations.iter().any(|toleration| {
            toleration.key.as_deref().is_none_or(|k| k == key)
                && toleration.value.as_deref().is_none_or(|v| v == value)
                && toleration.effect.is_none_or(|e| e == effect)
        })
    }

    pub(crate) fn convert(spec: &PodSpec, interner: &mut Interner) -> Self {
        let mut unevaluated = unevaluated_constraints(spec);
        let mut requests = scheduler_requests(spec).unwrap_or_else(|_| {
            unevaluated.push(Unevaluated::UnreadableRequest);
            Resources::default()
        });
        requests.pods = 1;
        let node_affinity = (spec.affinity.as_ref())
            .and_then(|affinity| affinity.node_affinity.as_ref())
            .and_then(|node| node.required_during_scheduling_ignored_during_execution.as_ref())
            .map(|required| required.node_selector_terms.iter().map(NodeTerm::new).collect());
        Self {
            requests,
            tolerations: (spec.tolerations.iter().flatten())
                .filter_map(|toleration| Toleration::convert(toleration, interner))
                .collect(),
            host_ports: host_ports(spec, interner),
            unevaluated,
            node_selector: Selector::exactly(spec.node_selector.as_ref()),
            node_affinity,
        }
    }
}

impl Toleration {
    /// `None` for an operator or effect that is not known here, which then tolerates nothing.
    fn convert(toleration: &core::Toleration, interner: &mut Interner) -> Option<Self> {
        let value = match non_empty(&toleration.operator) {
            None | Some("Equal") => Some(toleration.value.as_deref().unwrap_or_default()),
            Some("Exists") => None,
            Some(_) => return None,
        };
        let effect = match non_empty(&toleration.effect) {
            Some(name) => Some(TaintEffect::from_name(name)?),
            None => None,
        };
        Some(Self {
            key: non_empty(&toleration.key).map(|key| interner.name(key)),
            value: value.map(|value| interner.name(value)),
            effect,
        })
    }
}

impl HostPort {
    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        self.port == other.port
            && self.protocol == other.protocol
            && (self.address.is_none() || other.address.is_none() || self.address == other.address)
    }
}

fn non_empty(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

fn is_sidecar(init_container: &Container) -> bool {
    init_container.restart_policy.as_deref() == Some("Always")
}

fn host_ports(spec: &PodSpec, interner: &mut Interner) -> Vec<HostPort> {
    let sidecars = spec.init_containers.iter().flatten().filter(|c| is_sidecar(c));
    let ports = (spec.containers.iter().chain(sidecars)).flat_map(|c| c.ports.iter().flatten());
    ports
        .filter_map(|port| {
            let on_host_network = (spec.host_network == Some(true)).then_some(port.container_port);
            Some(HostPort {
                port: port.host_port.filter(|&n| n > 0).or(on_host_network)?,
                protocol: interner.name(non_empty(&port.protocol).unwrap_or("TCP")),
                address: non_empty(&port.host_ip)
                    .filter(|&address| address != "0.0.0.0")
                    .map(|address| interner.name(address)),
            })
        })
        .collect()
}

/// The larger of what the pod needs while running and while any init container runs, plus overhead.
fn scheduler_requests(spec: &PodSpec) -> Result<Resources, QuantityError> {
    let mut total = Resources::default();
    let mut startup_peak = Resources::default();
    for container in spec.init_containers.iter().flatten() {
        let mut requests = container_requests(container)?;
        if is_sidecar(container) {
            total.add(&requests);
        } else {
            requests.add(&total);
            startup_peak.raise_to(&requests);
        }
    }
    for container in &spec.containers {
        total.add(&container_requests(container)?);
    }
    total.raise_to(&startup_peak);
    let pod_level = spec.resources.as_ref().and_then(|r| r.requests.as_ref());
    let mut total = overlay(total, pod_level)?;
    total.add(&overlay(Resources::default(), spec.overhead.as_ref())?);
    Ok(total)
}

/// A limit without a request is the request. The API server fills that in for pods, but not for
/// templates.
fn container_requests(container: &Container) -> Result<Resources, QuantityError> {
    let Some(resources) = &container.resources else {
        return Ok(Resources::default());
    };
    let limits = overlay(Resources::default(), resources.limits.as_ref())?;
    overlay(limits, resources.requests.as_ref())
}

fn overlay(
    mut base: Resources,
    quantities: Option<&BTreeMap<String, Quantity>>,
) -> Result<Resources, QuantityError> {
    for (name, quantity) in quantities.into_iter().flatten() {
        base.set(name, &quantity.0)?;
    }
    Ok(base)
}

fn unevaluated_constraints(spec: &PodSpec) -> Vec<Unevaluated> {
    fn any<T>(list: &Option<Vec<T>>) -> bool {
        list.as_ref().is_some_and(|list| !list.is_empty())
    }
    let affinity = spec.affinity.as_ref();
    let near = (affinity.and_then(|a| a.pod_affinity.as_ref()))
        .is_some_and(|a| any(&a.required_during_scheduling_ignored_during_execution));
    let apart = (affinity.and_then(|a| a.pod_anti_affinity.as_ref()))
        .is_some_and(|a| any(&a.required_during_scheduling_ignored_during_execution));
    let spread = (spec.topology_spread_constraints.iter().flatten())
        .any(|constraint| constraint.when_unsatisfiable != "ScheduleAnyway");
    let volume_claim = (spec.volumes.iter().flatten())
        .any(|volume| volume.persistent_volume_claim.is_some() || volume.ephemeral.is_some());
    [
        (near, Unevaluated::PodAffinity),
        (apart, Unevaluated::PodAntiAffinity),
        (spread, Unevaluated::TopologySpread),
        (volume_claim, Unevaluated::VolumeClaim),
        (any(&spec.resource_claims), Unevaluated::ResourceClaim),
    ]
    .into_iter()
    .filter_map(|(present, constraint)| present.then_some(constraint))
    .collect()
}
