//! Placement rules, from Kubernetes objects to the answer.
#![cfg(test)]

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use scaleproof_fit::{
    Interner, Misfit, NodeShape, Occupancy, PodShape, Selector, Unevaluated, fits,
};
use serde_json::{Value, from_value, json};

fn pod(mut spec: Value) -> Arc<PodShape> {
    spec.as_object_mut().unwrap().entry("containers").or_insert(json!([]));
    Interner::default().pod_spec(&from_value(spec).unwrap())
}

fn container(requests: Value) -> Value {
    json!({"name": "c", "resources": {"requests": requests}})
}

fn node(spec: Value) -> NodeShape {
    let node = json!({
        "metadata": {"name": "n", "labels": {"zone": "a", "cores": "4"}},
        "spec": spec,
        "status": {"allocatable": {"cpu": "2", "memory": "1Gi", "pods": "2", "x/gpu": "1"}},
    });
    Interner::default().node(&from_value(node).unwrap())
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
        assert_eq!(pod(spec.clone()).requests.cpu_milli, milli, "{spec}");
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
        let (pod, node) = (pod(json!({"containers": [container]})), node(json!({})));
        let mut occupancy = Occupancy::default();
        for _ in 0..copies {
            assert_eq!(fits(&pod, &node, &occupancy), Ok(()));
            occupancy.add(&pod);
        }
        assert_eq!(fits(&pod, &node, &occupancy), Err(misfit));
        (0..copies).for_each(|_| occupancy.remove(&pod));
        assert_eq!(occupancy, Occupancy::default());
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
        let answer = fits(&pod(pod_spec.clone()), &node(node_spec), &Occupancy::default());
        assert_eq!(answer, expected, "{pod_spec}");
    }
}

#[test]
fn constraints_that_are_not_judged_are_visible() {
    let shape = pod(json!({
        "containers": [container(json!({"cpu": "lots"}))],
        "volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "c"}}],
        "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "z", "whenUnsatisfiable": "DoNotSchedule"}],
    }));
    let expected =
        [Unevaluated::TopologySpread, Unevaluated::VolumeClaim, Unevaluated::UnreadableRequest];
    assert_eq!(shape.unevaluated, expected);
}

#[test]
fn pods_that_ask_the_same_share_a_shape() {
    let mut interner = Interner::default();
    let [a, b] = ["1", "1000m"].map(|cpu| {
        interner
            .pod_spec(&from_value(json!({"containers": [container(json!({"cpu": cpu}))]})).unwrap())
    });
    assert!(Arc::ptr_eq(&a, &b));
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
