//! The filters that look at one node alone, and the reasons that any filter can give.

use serde::Serialize;

use crate::{HostPort, Name, NodeShape, PodShape, Resources, TaintEffect};

const CORDON_TAINT: &str = "node.kubernetes.io/unschedulable";

/// Why a pod cannot run on a node.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Misfit {
    /// The node is cordoned.
    #[error("the node is cordoned")]
    Cordoned,
    /// The pod does not tolerate the taint with this key.
    #[error("the taint {0} is not tolerated")]
    Taint(Name),
    /// The node lacks a label of the pod's `nodeSelector`.
    #[error("the node selector does not match")]
    NodeSelector,
    /// The node meets no term of the pod's required node affinity.
    #[error("the required node affinity does not match")]
    NodeAffinity,
    /// Another pod has this host port.
    #[error("host port {0} is taken")]
    HostPort(i32),
    /// The node has no free pod slot.
    #[error("too many pods")]
    TooManyPods,
    /// Too little cpu is free.
    #[error("insufficient cpu")]
    Cpu,
    /// Too little memory is free.
    #[error("insufficient memory")]
    Memory,
    /// Too little of this other resource is free.
    #[error("insufficient {0}")]
    Resource(Name),
    /// The pods that it must be near are in another domain, or nowhere.
    #[error("the required pod affinity does not match")]
    PodAffinity,
    /// A pod that it must avoid, or that must avoid it, is in the same domain.
    #[error("pod anti-affinity keeps it away")]
    PodAntiAffinity,
    /// The node lacks this topology key, or its domain has too many of the pods.
    #[error("it would break the spread over {0}")]
    Spread(Name),
    /// This claim is missing, is being deleted, or waits for a volume that no node would bring.
    #[error("the claim {0} has no usable volume")]
    UnusableClaim(Name),
    /// This claim is for one pod at a time, and another has it.
    #[error("the claim {0} is in use")]
    ClaimInUse(Name),
    /// This claim's volume cannot be reached from the node.
    #[error("the volume of the claim {0} is elsewhere")]
    VolumeElsewhere(Name),
    /// The node can attach no more volumes of this driver.
    #[error("too many volumes of {0}")]
    TooManyVolumes(Name),
}

impl Misfit {
    /// Whether it holds for every pod of the same shape, until the node changes or loses a pod.
    pub fn is_local(&self) -> bool {
        !matches!(
            self,
            Self::PodAffinity | Self::PodAntiAffinity | Self::Spread(_) | Self::ClaimInUse(_)
        )
    }
}

/// What the pods on one node have taken.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Occupancy {
    requested: Resources,
    host_ports: Vec<HostPort>,
}

impl Occupancy {
    /// The sum of the pods' requests.
    pub fn requested(&self) -> &Resources {
        &self.requested
    }

    /// Counts one more pod.
    pub fn add(&mut self, pod: &PodShape) {
        self.requested.add(&pod.requests);
        self.host_ports.extend_from_slice(&pod.host_ports);
    }

    /// Undoes [`Occupancy::add`].
    pub fn remove(&mut self, pod: &PodShape) {
        self.requested.subtract(&pod.requests);
        for port in &pod.host_ports {
            if let Some(index) = self.host_ports.iter().rposition(|taken| taken == port) {
                self.host_ports.remove(index);
            }
        }
    }
}

pub(crate) fn fits(pod: &PodShape, node: &NodeShape, occupancy: &Occupancy) -> Result<(), Misfit> {
    has_room(&pod.requests, &node.allocatable, &occupancy.requested)?;
    admits(pod, node)?;
    let taken = |port: &&HostPort| occupancy.host_ports.iter().any(|p| p.conflicts_with(port));
    match pod.host_ports.iter().find(taken) {
        Some(port) => Err(Misfit::HostPort(port.port)),
        None => Ok(()),
    }
}

/// Whether a node's cordon, taints and labels let a pod in, whatever runs there.
pub fn admits(pod: &PodShape, node: &NodeShape) -> Result<(), Misfit> {
    if node.cordoned && !pod.tolerations.accept(CORDON_TAINT, "", TaintEffect::NoSchedule) {
        return Err(Misfit::Cordoned);
    }
    if let Some(taint) = pod.tolerations.obstacle(node) {
        return Err(Misfit::Taint(taint.key.clone()));
    }
    if !pod.node_selector.matches(&node.labels) {
        return Err(Misfit::NodeSelector);
    }
    if !pod.node_affinity.matches(Some(&node.name), &node.labels) {
        return Err(Misfit::NodeAffinity);
    }
    Ok(())
}

fn has_room(wanted: &Resources, offered: &Resources, taken: &Resources) -> Result<(), Misfit> {
    // A pod that asks for none of a resource fits even where that resource is overcommitted.
    let short =
        |wanted: i64, offered: i64, taken| wanted > 0 && wanted > offered.saturating_sub(taken);
    if short(wanted.cpu_milli, offered.cpu_milli, taken.cpu_milli) {
        return Err(Misfit::Cpu);
    }
    if short(wanted.memory, offered.memory, taken.memory) {
        return Err(Misfit::Memory);
    }
    if short(wanted.pods, offered.pods, taken.pods) {
        return Err(Misfit::TooManyPods);
    }
    for (name, &amount) in &wanted.other {
        if short(amount, offered.other_amount(name), taken.other_amount(name)) {
            return Err(Misfit::Resource(name.clone()));
        }
    }
    Ok(())
}
