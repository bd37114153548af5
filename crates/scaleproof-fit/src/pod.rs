//! What a pod asks of a node.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{self as core, PodSpec, PodStatus};
use serde::Serialize;

use crate::peers::PeerRules;
use crate::requests::{self, is_sidecar};
use crate::selector::NodeAffinity;
use crate::{Interner, Labels, Name, NodeShape, Resources, Selector, Taint, TaintEffect};

/// A pod as the scheduler sees it.
#[derive(Debug, Clone)]
pub struct Tenant {
    /// What it asks of a node.
    pub shape: Arc<PodShape>,
    /// What other pods' rules select it by.
    pub identity: Arc<Identity>,
    /// Whether it is being deleted. It then still takes room, but no longer counts in a spread.
    pub terminating: bool,
}

/// A pod's namespace and labels.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    /// Its namespace.
    pub namespace: Name,
    /// Its labels.
    pub labels: Labels,
}

/// The parts of a pod that decide where it can run.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PodShape {
    /// What the scheduler reserves for the pod, one pod slot included.
    pub requests: Resources,
    /// The ports that the pod opens on its node.
    pub host_ports: Vec<HostPort>,
    /// Hard constraints that a [`Layout`](crate::Layout) does not judge.
    pub unevaluated: Vec<Unevaluated>,
    pub(crate) tolerations: Tolerations,
    pub(crate) node_selector: Selector,
    pub(crate) node_affinity: NodeAffinity,
    pub(crate) peer_rules: PeerRules,
    /// The volume claims that it mounts, by namespace and name.
    pub(crate) claims: Vec<(Name, Name)>,
}

/// A hard scheduling constraint that this crate cannot judge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Unevaluated {
    /// The pod names a cloud or network disk itself, without a claim.
    #[error("an inline disk")]
    InlineDisk,
    /// The pod uses dynamic resource allocation.
    #[error("a resource claim")]
    ResourceClaim,
    /// One of the pod's requests is not a quantity.
    #[error("an unreadable request")]
    UnreadableRequest,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Tolerations(Vec<Toleration>);

/// A pod's acceptance of some taints. A part that is `None` matches any.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Toleration {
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
        self.tolerations.accept(&taint.key, &taint.value, taint.effect)
    }

    /// Whether where it can run depends on persistent volume claims.
    pub fn has_claims(&self) -> bool {
        !self.claims.is_empty()
    }

    /// Whether where it or its peers can run depends on the labels of namespaces.
    pub fn selects_namespaces(&self) -> bool {
        self.peer_rules.0.iter().any(|(_, census)| census.selects_namespaces())
    }

    pub(crate) fn convert(
        name: &str,
        identity: &Identity,
        spec: &PodSpec,
        status: Option<&PodStatus>,
        interner: &mut Interner,
    ) -> Self {
        let mut unevaluated = unevaluated_constraints(spec);
        let mut requests = requests::of_pod(spec, status).unwrap_or_else(|_| {
            unevaluated.push(Unevaluated::UnreadableRequest);
            Resources::default()
        });
        requests.pods = 1;
        let node_affinity = (spec.affinity.as_ref())
            .and_then(|affinity| affinity.node_affinity.as_ref())
            .and_then(|node| node.required_during_scheduling_ignored_during_execution.as_ref());
        let tolerations = (spec.tolerations.iter().flatten())
            .filter_map(|toleration| Toleration::convert(toleration, interner));
        let claims = spec.volumes.iter().flatten().filter_map(|volume| {
            let ephemeral = || volume.ephemeral.as_ref().map(|_| format!("{name}-{}", volume.name));
            let named = volume.persistent_volume_claim.as_ref().map(|c| c.claim_name.clone());
            Some((identity.namespace.clone(), named.or_else(ephemeral)?.into()))
        });
        let mut shape = Self {
            requests,
            tolerations: Tolerations(tolerations.collect()),
            host_ports: host_ports(spec, interner),
            unevaluated,
            node_selector: Selector::exactly(spec.node_selector.as_ref()),
            node_affinity: NodeAffinity::new(node_affinity),
            peer_rules: PeerRules::default(),
            claims: claims.collect(),
        };
        shape.peer_rules = PeerRules::new(spec, identity, &shape);
        shape
    }
}

impl Tolerations {
    pub fn accept(&self, key: &str, value: &str, effect: TaintEffect) -> bool {
        self.0.iter().any(|toleration| {
            toleration.key.as_deref().is_none_or(|k| k == key)
                && toleration.value.as_deref().is_none_or(|v| v == value)
                && toleration.effect.is_none_or(|e| e == effect)
        })
    }

    /// The first taint that keeps the pod off a node.
    pub fn obstacle<'a>(&self, node: &'a NodeShape) -> Option<&'a Taint> {
        let mut hard = node.taints.iter().filter(|t| t.effect != TaintEffect::PreferNoSchedule);
        hard.find(|taint| !self.accept(&taint.key, &taint.value, taint.effect))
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

fn unevaluated_constraints(spec: &PodSpec) -> Vec<Unevaluated> {
    let inline_disk = spec.volumes.iter().flatten().any(|volume| {
        volume.aws_elastic_block_store.is_some()
            || volume.azure_disk.is_some()
            || volume.cinder.is_some()
            || volume.gce_persistent_disk.is_some()
            || volume.iscsi.is_some()
            || volume.portworx_volume.is_some()
            || volume.rbd.is_some()
            || volume.vsphere_volume.is_some()
    });
    let resource_claim = spec.resource_claims.as_ref().is_some_and(|claims| !claims.is_empty());
    [(inline_disk, Unevaluated::InlineDisk), (resource_claim, Unevaluated::ResourceClaim)]
        .into_iter()
        .filter_map(|(present, constraint)| present.then_some(constraint))
        .collect()
}
