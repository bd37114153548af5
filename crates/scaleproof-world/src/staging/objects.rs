//! Staging objects that a scenario gives as Kubernetes YAML.

use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, ReplicaSet};
use k8s_openapi::api::core::v1::{
    ConfigMap, Namespace, PersistentVolume, PersistentVolumeClaim, Pod, PodTemplateSpec,
};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::scheduling::v1::PriorityClass;
use k8s_openapi::api::storage::v1::{CSINode, StorageClass};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Staged;
use crate::World;
use crate::cluster::kinds::{self, Kind};
use crate::cluster::{Key, NAMESPACE, manifests, patch};

type Check = fn(&Value) -> Result<(), String>;

/// The kinds that behave the same on every backend. A deployment becomes a replica set.
const STAGEABLE: [(&str, &Kind, Check); 12] = [
    ("ConfigMap", kinds::CONFIG_MAPS, check::<ConfigMap>),
    ("CSINode", kinds::CSI_NODES, check::<CSINode>),
    ("DaemonSet", kinds::DAEMON_SETS, check::<DaemonSet>),
    ("Deployment", kinds::REPLICA_SETS, check::<Deployment>),
    ("Namespace", kinds::NAMESPACES, check::<Namespace>),
    ("PersistentVolume", kinds::VOLUMES, check::<PersistentVolume>),
    ("PersistentVolumeClaim", kinds::CLAIMS, check::<PersistentVolumeClaim>),
    ("Pod", kinds::PODS, check::<Pod>),
    ("PodDisruptionBudget", kinds::BUDGETS, check::<PodDisruptionBudget>),
    ("PriorityClass", kinds::PRIORITY_CLASSES, check::<PriorityClass>),
    ("ReplicaSet", kinds::REPLICA_SETS, check::<ReplicaSet>),
    ("StorageClass", kinds::STORAGE_CLASSES, check::<StorageClass>),
];
const BOUND: &str = "pv.kubernetes.io/bind-completed";
/// Maps whose values are quantities, which YAML may have read as numbers.
const QUANTITIES: [&str; 4] = ["requests", "limits", "capacity", "overhead"];

/// An object that has been checked, and can be staged.
#[derive(Clone, Debug)]
pub struct Manifest {
    kind: &'static Kind,
    key: Key,
    object: Value,
}

/// Part of a pod, to be merged into a workload's as `kubectl patch` would. Its container is `main`.
#[derive(Clone, Debug)]
pub struct PodPatch(Value);

impl TryFrom<Value> for Manifest {
    type Error = String;

    fn try_from(mut object: Value) -> Result<Self, String> {
        let Some((name, kind, check)) = STAGEABLE.iter().find(|(name, ..)| object["kind"] == *name)
        else {
            let names = STAGEABLE.map(|(name, ..)| name).join(", ");
            return Err(format!(
                "the kind {} cannot be staged; these can: {names}",
                object["kind"]
            ));
        };
        quote_quantities(&mut object);
        check(&object)?;
        let mut key = Key::of(&object);
        if key.name.is_empty() {
            return Err(format!("a {name} needs a metadata.name"));
        }
        if kind.namespaced && key.namespace.is_empty() {
            key.namespace = NAMESPACE.to_owned();
        }
        if *kind == kinds::CLAIMS && object["spec"]["volumeName"].is_null() {
            return Err(
                "no volume is ever provisioned here, so a claim needs a volumeName".to_owned()
            );
        }
        if *kind == kinds::REPLICA_SETS {
            let spec = &object["spec"];
            let replicas = spec["replicas"].as_u64().unwrap_or(1);
            if replicas > super::MOST_PODS {
                return Err(format!("a {name} may have up to {} replicas", super::MOST_PODS));
            }
            object["spec"] = json!({"replicas": replicas, "selector": spec["selector"], "template": spec["template"]});
        }
        Ok(Self { kind, key, object })
    }
}

impl TryFrom<Value> for PodPatch {
    type Error = String;

    fn try_from(mut part: Value) -> Result<Self, String> {
        quote_quantities(&mut part);
        check::<PodTemplateSpec>(&part).map(|()| Self(part))
    }
}

impl PodPatch {
    pub(super) fn apply(&self, pod: &mut Value) -> Staged {
        Ok(patch::apply("application/strategic-merge-patch+json", pod, self.0.clone())?)
    }
}

fn quote_quantities(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(quote_quantities),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| match field {
            Value::Object(amounts) if QUANTITIES.contains(&name.as_str()) => {
                let numbers = amounts.values_mut().filter(|amount| amount.is_number());
                numbers.for_each(|amount| *amount = amount.to_string().into());
            }
            _ => quote_quantities(field),
        }),
        _ => {}
    }
}

/// A misspelt field would be dropped in silence, and the scenario would test something else.
fn check<T: DeserializeOwned + Serialize>(given: &Value) -> Result<(), String> {
    let read = json!(T::deserialize(given).map_err(|error| error.to_string())?);
    dropped(given, &read).map_or(Ok(()), |path| Err(format!("unknown field `{}`", &path[1..])))
}

fn dropped(given: &Value, read: &Value) -> Option<String> {
    match given {
        Value::Object(fields) => fields.iter().find_map(|(name, field)| match read.get(name) {
            Some(kept) => Some(format!(".{name}{}", dropped(field, kept)?)),
            None => (!field.is_null()).then(|| format!(".{name}")),
        }),
        Value::Array(items) => (items.iter().enumerate())
            .find_map(|(index, item)| Some(format!("[{index}]{}", dropped(item, &read[index])?))),
        _ => None,
    }
}

impl World {
    /// Creates objects in order, or replaces the data of a ConfigMap that exists.
    pub async fn add_objects(&self, objects: &[Manifest]) -> Staged {
        for Manifest { kind, key, object } in objects {
            self.stage(|state| {
                if *kind == kinds::CONFIG_MAPS {
                    state.cluster.remove(kind, key);
                }
                let mut object = object.clone();
                // A real controller would take a claim that says so itself for a misbound one.
                if *kind == kinds::CLAIMS && state.cluster.remote.is_none() {
                    object["metadata"]["annotations"][BOUND] = "yes".into();
                    object["status"] = json!({"phase": "Bound"});
                }
                Ok(state.cluster.add(kind, key, object)?)
            })
            .await?;
            self.await_controller(kind, key).await?;
        }
        self.pods_settled().await
    }

    /// Adds an EBS volume in a zone, and a claim of the same name that is bound to it.
    pub async fn add_volume(&self, name: &str, zone: &str) -> Staged {
        let objects = manifests::bound_volume(name, zone).map(Manifest::try_from);
        let objects: Result<Vec<_>, _> = objects.into_iter().collect();
        self.add_objects(&objects.map_err(super::StagingError)?).await
    }

    /// Waits until an object's controller, if it has one, has done its work.
    pub(super) async fn await_controller(&self, kind: &'static Kind, key: &Key) -> Staged {
        self.expect(&format!("the controller of {} {key}", kind.plural), |state| {
            let (known, stored) = (&state.cluster.known, state.cluster.store.get(kind, key));
            let has = |field: &str, wanted: &str| {
                stored.as_ref().is_ok_and(|set| {
                    let count = |path| set.pointer(path).and_then(Value::as_u64).unwrap_or(0);
                    count("/status/observedGeneration") == count("/metadata/generation")
                        && count(field) == count(wanted)
                        && known.pods_of(&key.name).count() as u64 >= count(wanted)
                })
            };
            match kind {
                kinds::BUDGETS => known.budgets.get(key).is_some_and(|b| known.is_counted(b)),
                kinds::CLAIMS => {
                    stored.as_ref().is_ok_and(|claim| claim["status"]["phase"] == "Bound")
                }
                kinds::REPLICA_SETS => has("/status/replicas", "/spec/replicas"),
                kinds::DAEMON_SETS => {
                    has("/status/currentNumberScheduled", "/status/desiredNumberScheduled")
                }
                _ => true,
            }
        })
        .await
    }

    pub(super) async fn pods_settled(&self) -> Staged {
        self.expect("the scheduler", |state| {
            let known = &state.cluster.known;
            known.pods.values().all(|pod| known.is_settled(pod))
        })
        .await
    }
}
