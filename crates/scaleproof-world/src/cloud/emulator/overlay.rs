//! What an emulator's description of a group cannot show: its minimum, capacity that was not
//! delivered, and instances that are booting or shutting down.

use std::collections::BTreeMap;

use xmltree::{Element, XMLNode};

use super::orders::{Held, HeldGroup};
use crate::BackendError;
use crate::cloud::describe::describe_instance;
use crate::cloud::{Cloud, Group};
use crate::trace::AwsCall;

pub(super) fn apply(
    call: &AwsCall,
    reply: String,
    cloud: &Cloud,
    held: &Held,
) -> Result<String, BackendError> {
    if call.action != "DescribeAutoScalingGroups" {
        return Ok(reply);
    }
    let unreadable = |error: &dyn std::error::Error| {
        BackendError::caused("the emulator's description of groups is not XML", error)
    };
    let mut root = Element::parse(reply.as_bytes()).map_err(|error| unreadable(&error))?;
    let result = root.get_mut_child("DescribeAutoScalingGroupsResult");
    let list = result.and_then(|result| result.get_mut_child("AutoScalingGroups"));
    for described in list.into_iter().flat_map(members) {
        let name = text(described, "AutoScalingGroupName");
        if let (Some(group), Some(held)) = (cloud.groups.get(&name), held.groups.get(&name)) {
            lay_over(described, group, held, call.get("IncludeInstances") != Some("false"));
        }
    }
    let mut xml = Vec::new();
    root.write(&mut xml).map_err(|error| unreadable(&error))?;
    Ok(String::from_utf8_lossy(&xml).into_owned())
}

fn lay_over(described: &mut Element, group: &Group, held: &HeldGroup, with_instances: bool) {
    let size = group.size();
    // As a difference, so that what the emulator really holds shows through.
    let desired = text(described, "DesiredCapacity").parse().unwrap_or(0_usize);
    let desired = desired.saturating_add(size.desired).saturating_sub(held.instances.len());
    set(described, "DesiredCapacity", desired.to_string());
    set(described, "MinSize", size.min.to_string());

    let mut listed = described.take_child("Instances").unwrap_or_else(|| Element::new("Instances"));
    if !with_instances {
        return;
    }
    let mut known: BTreeMap<_, _> = group.instances().iter().map(|each| (&each.id, each)).collect();
    for member in members(&mut listed) {
        if let Some(instance) = known.remove(&text(member, "InstanceId")) {
            set(member, "LifecycleState", instance.state.to_string());
        }
    }
    for instance in known.into_values().filter(|instance| !instance.is_live()) {
        let mut member = Element::new("member");
        for (name, value) in describe_instance(group, instance).as_object().into_iter().flatten() {
            set(&mut member, name, value.as_str().map_or_else(|| value.to_string(), Into::into));
        }
        listed.children.push(XMLNode::Element(member));
    }
    described.children.push(XMLNode::Element(listed));
}

fn members(list: &mut Element) -> impl Iterator<Item = &mut Element> {
    list.children.iter_mut().filter_map(XMLNode::as_mut_element)
}

fn text(parent: &Element, name: &str) -> String {
    parent.get_child(name).and_then(Element::get_text).unwrap_or_default().into_owned()
}

fn set(parent: &mut Element, name: &str, value: String) {
    parent.take_child(name);
    let child = Element { children: vec![XMLNode::Text(value)], ..Element::new(name) };
    parent.children.push(XMLNode::Element(child));
}
