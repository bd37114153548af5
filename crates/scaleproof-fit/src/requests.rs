//! What the scheduler reserves for a pod.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Container, PodSpec, PodStatus};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::{QuantityError, Resources};

pub(crate) fn is_sidecar(init_container: &Container) -> bool {
    init_container.restart_policy.as_deref() == Some("Always")
}

/// The larger of what the pod needs while running and while any init container runs, plus overhead.
pub(crate) fn of_pod(
    spec: &PodSpec,
    status: Option<&PodStatus>,
) -> Result<Resources, QuantityError> {
    let mut total = Resources::default();
    let mut startup_peak = Resources::default();
    for container in spec.init_containers.iter().flatten() {
        if is_sidecar(container) {
            total.add(&of_running_container(container, status)?);
        } else {
            let mut requests = of_container(container)?;
            requests.add(&total);
            startup_peak.raise_to(&requests);
        }
    }
    for container in &spec.containers {
        total.add(&of_running_container(container, status)?);
    }
    total.raise_to(&startup_peak);
    let pod_level = spec.resources.as_ref().and_then(|r| r.requests.as_ref());
    let mut total = overlay(total, pod_level)?;
    total.add(&overlay(Resources::default(), spec.overhead.as_ref())?);
    Ok(total)
}

/// While a container is being resized in place, it holds the larger of its old and new sizes.
fn of_running_container(
    container: &Container,
    status: Option<&PodStatus>,
) -> Result<Resources, QuantityError> {
    let mut requests = of_container(container)?;
    let lists =
        status.into_iter().flat_map(|s| [&s.container_statuses, &s.init_container_statuses]);
    if let Some(own) = lists.flatten().flatten().find(|each| each.name == container.name)
        && let Some(actual) = &own.resources
    {
        if status.is_some_and(is_resize_infeasible) {
            requests = Resources::default();
        }
        for held in [&actual.requests, &own.allocated_resources] {
            requests.raise_to(&overlay(Resources::default(), held.as_ref())?);
        }
    }
    Ok(requests)
}

/// The kubelet will never grant the new size, so none of it is reserved.
fn is_resize_infeasible(status: &PodStatus) -> bool {
    let mut conditions = status.conditions.iter().flatten();
    conditions.any(|c| c.type_ == "PodResizePending" && c.reason.as_deref() == Some("Infeasible"))
}

/// A limit without a request is the request. The API server fills that in for pods, but not for
/// templates.
fn of_container(container: &Container) -> Result<Resources, QuantityError> {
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
