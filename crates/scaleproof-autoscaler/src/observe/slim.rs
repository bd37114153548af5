//! Reading only those fields of Kubernetes objects that decisions use.
//!
//! Most of a real object is managed fields, variables and probes, and building those costs several
//! times more than passing over them. A field that is not listed here is empty for the planner.

use std::fmt;
use std::marker::PhantomData;

use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::batch::v1 as batch;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::policy::v1 as policy;
use k8s_openapi::api::storage::v1 as storage;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// An object with only its listed fields read.
#[derive(Clone)]
pub(crate) struct Slim<T>(pub(crate) T);

pub(crate) trait Slimmable: Sized {
    fn read_slim<'de, A: MapAccess<'de>>(fields: A) -> Result<Self, A::Error>;
}

impl<'de, T: Slimmable> Deserialize<'de> for Slim<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Reader<T>(PhantomData<T>);

        impl<'de, T: Slimmable> Visitor<'de> for Reader<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
                T::read_slim(fields)
            }
        }
        deserializer.deserialize_map(Reader(PhantomData)).map(Self)
    }
}

// The forms that a slimmed field takes.

fn one<T: Default>(read: Option<Slim<T>>) -> T {
    maybe(read).unwrap_or_default()
}

fn maybe<T>(read: Option<Slim<T>>) -> Option<T> {
    read.map(|Slim(object)| object)
}

fn list<T>(read: Option<Vec<Slim<T>>>) -> Vec<T> {
    maybe_list(read).unwrap_or_default()
}

fn maybe_list<T>(read: Option<Vec<Slim<T>>>) -> Option<Vec<T>> {
    read.map(|all| all.into_iter().map(|Slim(object)| object).collect())
}

macro_rules! slim {
    ($($kind:ty { $($key:literal $field:ident $(as $form:ident)?),* $(,)? })*) => {$(
        impl Slimmable for $kind {
            fn read_slim<'de, A: MapAccess<'de>>(mut fields: A) -> Result<Self, A::Error> {
                #[derive(Deserialize)]
                #[serde(field_identifier)]
                #[allow(non_camel_case_types, reason = "they are named after the fields")]
                enum Field {
                    $(#[serde(rename = $key)] $field,)*
                    #[serde(other)]
                    Other,
                }
                let mut object = Self::default();
                while let Some(field) = fields.next_key()? {
                    match field {
                        $(Field::$field => object.$field = $($form)?(fields.next_value()?),)*
                        Field::Other => _ = fields.next_value::<IgnoredAny>()?,
                    }
                }
                Ok(object)
            }
        }
    )*};
}

slim! {
    ObjectMeta {
        "name" name, "namespace" namespace, "uid" uid, "resourceVersion" resource_version,
        "labels" labels, "annotations" annotations, "ownerReferences" owner_references as maybe_list,
        "creationTimestamp" creation_timestamp, "deletionTimestamp" deletion_timestamp,
    }
    OwnerReference { "kind" kind, "name" name, "controller" controller }

    core::Pod { "metadata" metadata as one, "spec" spec as maybe, "status" status as maybe }
    core::PodSpec {
        "containers" containers as list, "initContainers" init_containers as maybe_list,
        "overhead" overhead, "resources" resources, "resourceClaims" resource_claims,
        "nodeName" node_name, "nodeSelector" node_selector, "affinity" affinity,
        "tolerations" tolerations, "topologySpreadConstraints" topology_spread_constraints,
        "volumes" volumes, "hostNetwork" host_network, "priority" priority,
        "schedulerName" scheduler_name, "schedulingGates" scheduling_gates,
        "terminationGracePeriodSeconds" termination_grace_period_seconds,
    }
    core::Container { "name" name, "resources" resources, "ports" ports, "restartPolicy" restart_policy }
    core::PodStatus {
        "phase" phase, "nominatedNodeName" nominated_node_name, "conditions" conditions as maybe_list,
        "containerStatuses" container_statuses as maybe_list,
        "initContainerStatuses" init_container_statuses as maybe_list,
    }
    core::PodCondition { "type" type_, "status" status, "reason" reason }
    core::ContainerStatus { "name" name, "resources" resources, "allocatedResources" allocated_resources }

    core::Node { "metadata" metadata as one, "spec" spec, "status" status as maybe }
    core::NodeStatus { "capacity" capacity, "allocatable" allocatable, "conditions" conditions }

    apps::ReplicaSet { "metadata" metadata as one, "spec" spec as maybe }
    apps::ReplicaSetSpec { "replicas" replicas }
    core::ReplicationController { "metadata" metadata as one, "spec" spec as maybe }
    core::ReplicationControllerSpec { "replicas" replicas }
    apps::StatefulSet { "metadata" metadata as one }
    batch::Job { "metadata" metadata as one }
    apps::DaemonSet { "metadata" metadata as one, "spec" spec }
    policy::PodDisruptionBudget { "metadata" metadata as one, "spec" spec, "status" status }

    core::Namespace { "metadata" metadata as one }
    core::ConfigMap { "metadata" metadata as one, "data" data }
    core::PersistentVolumeClaim { "metadata" metadata as one, "spec" spec, "status" status }
    core::PersistentVolume { "metadata" metadata as one, "spec" spec }
    storage::CSINode { "metadata" metadata as one, "spec" spec }
    storage::StorageClass {
        "metadata" metadata as one, "provisioner" provisioner,
        "volumeBindingMode" volume_binding_mode, "allowedTopologies" allowed_topologies,
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use scaleproof_fit::Interner;
    use serde_json::{Value, json};

    use super::*;
    use crate::observe::Kept;

    fn assert_same<K: Kept<Compact: Debug>>(objects: &[Value]) {
        let mut of_kind =
            objects.iter().filter(|object| object["kind"] == *K::kind(&())).peekable();
        assert!(of_kind.peek().is_some(), "no {}", K::kind(&()));
        for object in of_kind {
            let (whole, Slim::<K>(slim)) =
                (K::deserialize(object).unwrap(), Slim::deserialize(object).unwrap());
            let [whole, slim] =
                [whole, slim].map(|each| format!("{:#?}", each.reduce(&mut Interner::default())));
            assert_eq!(slim, whole);
        }
    }

    #[test]
    fn a_slim_object_reduces_as_the_whole_one_does() {
        let dump: Value =
            serde_json::from_str(include_str!("../../../../fixtures/dumps/cluster.json")).unwrap();
        let mut objects = dump["items"].as_array().unwrap().clone();
        let cpu = |amount: &str| json!({"requests": {"cpu": amount}});
        let term = json!([{"topologyKey": "zone", "labelSelector": {"matchLabels": {"a": "b"}}}]);
        objects.push(json!({"kind": "Pod",
            "metadata": {"name": "all", "uid": "u", "deletionTimestamp": "2030-01-01T00:00:00Z",
                "annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}},
            "spec": {
                "containers": [{"name": "a", "resources": cpu("1"), "ports": [{"containerPort": 80}]}],
                "initContainers": [{"name": "b", "restartPolicy": "Always", "resources": cpu("2")}],
                "overhead": {"cpu": "4"}, "resources": {"requests": {"memory": "1Gi"}},
                "resourceClaims": [{"name": "gpu"}], "hostNetwork": true, "schedulerName": "other",
                "schedulingGates": [{"name": "g"}], "volumes": [{"name": "v", "emptyDir": {}}],
                "affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": term}},
                "topologySpreadConstraints": [{"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}],
            },
            "status": {"nominatedNodeName": "n",
                "containerStatuses": [{"name": "a", "resources": cpu("8")}],
                "initContainerStatuses": [{"name": "b", "resources": {}, "allocatedResources": {"cpu": "16"}}]}}));
        objects.push(json!({"kind": "StorageClass", "metadata": {"name": "c"}, "provisioner": "p",
            "volumeBindingMode": "WaitForFirstConsumer",
            "allowedTopologies": [{"matchLabelExpressions": [{"key": "zone", "values": ["a"]}]}]}));
        assert_same::<core::Pod>(&objects);
        assert_same::<core::Node>(&objects);
        assert_same::<apps::ReplicaSet>(&objects);
        assert_same::<apps::DaemonSet>(&objects);
        assert_same::<policy::PodDisruptionBudget>(&objects);
        assert_same::<core::Namespace>(&objects);
        assert_same::<core::PersistentVolumeClaim>(&objects);
        assert_same::<core::PersistentVolume>(&objects);
        assert_same::<storage::CSINode>(&objects);
        assert_same::<storage::StorageClass>(&objects);
    }
}
