//! Placement rules, from Kubernetes objects to the answer.
#![cfg(test)]

#[path = "fit/history.rs"]
mod history;

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use k8s_openapi::api::storage::v1::{CSINode, StorageClass};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use scaleproof_fit::{
    Catalog, Interner, Layout, Misfit, NodeShape, Occupancy, Selector, Tenant, Unevaluated,
};
use serde_json::{Value, from_value, json};

fn pod(spec: Value) -> Tenant {
    pod_with_status(spec, Value::Null)
}

fn pod_with_status(mut spec: Value, status: Value) -> Tenant {
    spec.as_object_mut().unwrap().entry("containers").or_insert(json!([]));
    let pod = json!({"metadata": {"name": "p", "namespace": "ns"}, "spec": spec, "status": status});
    Interner::default().pod(&from_value(pod).unwrap())
}

fn container(requests: Value) -> Value {
    json!({"name": "c", "resources": {"requests": requests}})
}

fn node(spec: Value) -> Arc<NodeShape> {
    let node = json!({
        "metadata": {"name": "n", "labels": {"zone": "a", "cores": "4"}},
        "spec": spec,
        "status": {"allocatable": {"cpu": "2", "memory": "1Gi", "pods": "2", "x/gpu": "1"}},
    });
    Interner::default().node(&from_value(node).unwrap()).into()
}

fn fits<'a>(layout: &mut Layout<'a>, pod: &'a Tenant) -> Result<(), Misfit> {
    let demand = layout.demand(pod);
    layout.fits(&demand, 0)
}

fn fits_alone(pod: &Tenant, node: Arc<NodeShape>, catalog: &Catalog) -> Result<(), Misfit> {
    let mut layout = Layout::new(catalog);
    layout.add_node(node);
    fits(&mut layout, pod)
}

#[test]
fn requests_follow_the_scheduler() {
    let cpu = |amount: &str| container(json!({"cpu": amount}));
    let mut sidecar = cpu("100m");
    sidecar["restartPolicy"] = json!("Always");
    for (spec, milli) in [
        (json!({"containers": [cpu("1"), cpu("1")]}), 2000),
        (json!({"containers": [cpu("1")], "initContainers": [cpu("3"), sidecar]}), 3000),
        (json!({"containers": [cpu("1")], "initContainers": [sidecar, cpu("3")]}), 3100),
        (json!({"containers": [cpu("1")], "initContainers": [sidecar]}), 1100),
        (json!({"containers": [cpu("1")], "overhead": {"cpu": "50m"}}), 1050),
        (json!({"containers": [cpu("1")], "resources": {"requests": {"cpu": "4"}}}), 4000),
        (json!({"containers": [{"name": "c", "resources": {"limits": {"cpu": "2"}}}]}), 2000),
    ] {
        assert_eq!(pod(spec.clone()).shape.requests.cpu_milli, milli, "{spec}");
    }
}

#[test]
fn a_node_fills_up_and_frees_again() {
    let port = json!({"name": "c", "ports": [{"containerPort": 1, "hostPort": 80}]});
    for (container, copies, misfit) in [
        (container(json!({"cpu": "2"})), 1, Misfit::Cpu),
        (container(json!({"memory": "513Mi"})), 1, Misfit::Memory),
        (container(json!({"x/gpu": "1"})), 1, Misfit::Resource("x/gpu".into())),
        (container(json!({})), 2, Misfit::TooManyPods),
        (port, 1, Misfit::HostPort(80)),
    ] {
        let (pod, catalog) = (pod(json!({"containers": [container]})), Catalog::default());
        let mut layout = Layout::new(&catalog);
        layout.add_node(node(json!({})));
        for _ in 0..copies {
            assert_eq!(fits(&mut layout, &pod), Ok(()));
            layout.bind(0, &pod);
        }
        assert_eq!(fits(&mut layout, &pod), Err(misfit));
        (0..copies).for_each(|_| layout.unbind(0, &pod));
        assert_eq!(*layout.occupancy(0), Occupancy::default());
    }
}

#[test]
fn taints_cordons_selectors_and_affinity() {
    let taint = |effect| json!({"taints": [{"key": "k", "value": "v", "effect": effect}]});
    let term = |term| {
        let required = json!({"nodeSelectorTerms": [term]});
        json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}})
    };
    let test =
        |key, operator, value| json!([{"key": key, "operator": operator, "values": [value]}]);
    let tainted = Err(Misfit::Taint("k".into()));
    for (pod_spec, node_spec, expected) in [
        (json!({}), taint("NoSchedule"), tainted.clone()),
        (json!({}), taint("PreferNoSchedule"), Ok(())),
        (json!({"tolerations": [{"key": "k", "value": "v"}]}), taint("NoExecute"), Ok(())),
        (json!({"tolerations": [{"key": "k", "value": "w"}]}), taint("NoExecute"), tainted),
        (json!({}), json!({"unschedulable": true}), Err(Misfit::Cordoned)),
        (json!({"tolerations": [{"operator": "Exists"}]}), json!({"unschedulable": true}), Ok(())),
        (json!({"nodeSelector": {"zone": "a"}}), json!({}), Ok(())),
        (json!({"nodeSelector": {"zone": "b"}}), json!({}), Err(Misfit::NodeSelector)),
        (term(json!({})), json!({}), Err(Misfit::NodeAffinity)),
        (term(json!({"matchExpressions": test("cores", "Gt", "3")})), json!({}), Ok(())),
        (
            term(json!({"matchExpressions": test("zone", "NotIn", "a")})),
            json!({}),
            Err(Misfit::NodeAffinity),
        ),
        (term(json!({"matchFields": test("metadata.name", "In", "n")})), json!({}), Ok(())),
    ] {
        let answer = fits_alone(&pod(pod_spec.clone()), node(node_spec), &Catalog::default());
        assert_eq!(answer, expected, "{pod_spec}");
    }
}

#[test]
fn a_resize_in_place_holds_the_larger_size() {
    let infeasible =
        json!([{"type": "PodResizePending", "status": "True", "reason": "Infeasible"}]);
    let deferred = json!([{"type": "PodResizePending", "status": "True", "reason": "Deferred"}]);
    for (wanted, allocated, actual, conditions, milli) in [
        ("3", "1", "1", deferred, 3000),
        ("1", "3", "2", json!([]), 3000),
        ("1", "1", "2", json!([]), 2000),
        ("3", "1", "1", infeasible, 1000),
    ] {
        let held = json!({"name": "c", "allocatedResources": {"cpu": allocated}, "resources": {"requests": {"cpu": actual}}});
        let status = json!({"containerStatuses": [held], "conditions": conditions});
        let spec = json!({"containers": [container(json!({"cpu": wanted}))]});
        assert_eq!(
            pod_with_status(spec, status.clone()).shape.requests.cpu_milli,
            milli,
            "{status}"
        );
    }
}

#[test]
fn a_claim_with_no_volume_needs_a_class_that_makes_one_for_the_node() {
    let class = |provisioner, mode| json!({"provisioner": provisioner, "volumeBindingMode": mode});
    let late = class("ebs.csi.aws.com", "WaitForFirstConsumer");
    let within = |zones: &[&str]| {
        let term = |zone| json!({"matchLabelExpressions": [{"key": "zone", "values": [zone]}]});
        let mut class = late.clone();
        class["allowedTopologies"] = zones.iter().map(term).collect();
        class
    };
    let unusable = Err(Misfit::UnusableClaim("c".into()));
    let elsewhere = Err(Misfit::VolumeElsewhere("c".into()));
    let full = Err(Misfit::TooManyVolumes("ebs.csi.aws.com".into()));
    for (class, selected_node, limit, expected) in [
        (late.clone(), "", 1, Ok(())),
        (class("ebs.csi.aws.com", "Immediate"), "", 1, unusable.clone()),
        (class("kubernetes.io/no-provisioner", "WaitForFirstConsumer"), "", 1, unusable),
        (within(&["b", "a"]), "", 1, Ok(())),
        (within(&["b"]), "", 1, elsewhere.clone()),
        (late.clone(), "n", 1, Ok(())),
        (late.clone(), "other", 1, elsewhere),
        (late.clone(), "", 0, full.clone()),
        (class("kubernetes.io/aws-ebs", "WaitForFirstConsumer"), "", 0, full),
    ] {
        let claim = json!({
            "metadata": {"annotations": {"volume.kubernetes.io/selected-node": selected_node}},
            "spec": {"storageClassName": "class"},
        });
        let driver =
            json!({"name": "ebs.csi.aws.com", "nodeID": "n", "allocatable": {"count": limit}});
        let claim: PersistentVolumeClaim = from_value(claim).unwrap();
        let parsed: StorageClass = from_value(class.clone()).unwrap();
        let limits: CSINode = from_value(json!({"spec": {"drivers": [driver]}})).unwrap();
        let mut catalog = Catalog::default();
        catalog.claims.insert(("ns".into(), "c".into()), Arc::new((&claim).into()));
        catalog.classes.insert("class".into(), Arc::new((&parsed).into()));
        catalog.attach_limits.insert("n".into(), Arc::new((&limits).into()));
        let pod =
            pod(json!({"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "c"}}]}));
        let answer = fits_alone(&pod, node(json!({})), &catalog);
        assert_eq!(answer, expected, "{class} {selected_node} {limit}");
    }
}

#[test]
fn constraints_that_are_not_judged_are_visible() {
    let volume = |kind: &str, source| json!({"volumes": [{"name": "v", kind: source}]});
    let spread = json!({"maxSkew": 1, "topologyKey": "z", "whenUnsatisfiable": "DoNotSchedule"});
    for (spec, expected) in [
        (
            json!({"containers": [container(json!({"cpu": "lots"}))]}),
            Some(Unevaluated::UnreadableRequest),
        ),
        (json!({"resourceClaims": [{"name": "gpu"}]}), Some(Unevaluated::ResourceClaim)),
        (
            volume("awsElasticBlockStore", json!({"volumeID": "vol-1"})),
            Some(Unevaluated::InlineDisk),
        ),
        (volume("gcePersistentDisk", json!({"pdName": "d"})), Some(Unevaluated::InlineDisk)),
        (volume("emptyDir", json!({})), None),
        (volume("persistentVolumeClaim", json!({"claimName": "c"})), None),
        (json!({"topologySpreadConstraints": [spread]}), None),
    ] {
        assert_eq!(pod(spec.clone()).shape.unevaluated, expected.as_slice(), "{spec}");
    }
}

#[test]
fn pods_that_ask_the_same_share_a_shape() {
    let mut interner = Interner::default();
    let [a, b] = ["1", "1000m"].map(|cpu| {
        let pod = json!({"spec": {"containers": [container(json!({"cpu": cpu}))]}});
        interner.pod(&from_value(pod).unwrap())
    });
    assert!(Arc::ptr_eq(&a.shape, &b.shape));
}

#[test]
fn label_selectors_need_every_requirement() {
    let labels = BTreeMap::from([("app".to_owned(), "web".to_owned())]);
    let tier = |operator| json!([{"key": "tier", "operator": operator}]);
    for (selector, expected) in [
        (json!({}), true),
        (json!({"matchLabels": {"app": "db"}}), false),
        (json!({"matchLabels": {"app": "web"}, "matchExpressions": tier("DoesNotExist")}), true),
        (json!({"matchLabels": {"app": "web"}, "matchExpressions": tier("Exists")}), false),
        (json!({"matchExpressions": tier("Unheard")}), false),
    ] {
        let parsed: LabelSelector = from_value(selector.clone()).unwrap();
        assert_eq!(Selector::from(&parsed).matches(&labels), expected, "{selector}");
    }
}
