//! A layout's answers depend on its state, and not on how it got there.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};
use k8s_openapi::api::storage::v1::CSINode;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use scaleproof_fit::{Catalog, Interner, Layout, NodeShape, Tenant};
use serde_json::{Value, from_value, json};

#[derive(Debug, Clone)]
enum Step {
    AddNode(Index),
    ChangeNode {
        node: Index,
        shape: Index,
    },
    Bind {
        node: Index,
        pod: Index,
    },
    Unbind {
        node: Index,
        place: Index,
    },
    /// Asking is a step too, because it starts tallies.
    Ask(Index),
    Checkpoint,
    RollBack(Index),
}

/// Each node with its pods.
type State<'a> = Vec<(Arc<NodeShape>, Vec<&'a Tenant>)>;

fn step() -> impl Strategy<Value = Step> {
    let (one, two) = (any::<Index>, any::<(Index, Index)>);
    prop_oneof![
        2 => one().prop_map(Step::AddNode),
        2 => two().prop_map(|(node, shape)| Step::ChangeNode { node, shape }),
        6 => two().prop_map(|(node, pod)| Step::Bind { node, pod }),
        2 => two().prop_map(|(node, place)| Step::Unbind { node, place }),
        3 => one().prop_map(Step::Ask),
        2 => Just(Step::Checkpoint),
        1 => one().prop_map(Step::RollBack),
    ]
}

fn shapes(interner: &mut Interner) -> [Arc<NodeShape>; 5] {
    let taints = json!([{"key": "k", "effect": "NoSchedule"}]);
    [
        (json!({"zone": "a", "rack": "1"}), json!([])),
        (json!({"zone": "a", "rack": "2"}), json!([])),
        (json!({"zone": "b", "rack": "1"}), json!([])),
        (json!({"zone": "c", "rack": "2"}), taints),
        (json!({"rack": "3"}), json!([])),
    ]
    .map(|(labels, taints)| {
        let node = json!({
            "metadata": {"name": "n", "labels": labels},
            "spec": {"taints": taints},
            "status": {"allocatable": {"pods": "6"}},
        });
        interner.node(&from_value(node).unwrap()).into()
    })
}

fn pods(interner: &mut Interner) -> Vec<Tenant> {
    let web = json!({"matchLabels": {"app": "web"}});
    let peer = |kind: &str, key| {
        let terms = json!([{"topologyKey": key, "labelSelector": web}]);
        json!({"affinity": {kind: {"requiredDuringSchedulingIgnoredDuringExecution": terms}}})
    };
    let spread = |key, min_domains, taints| {
        json!({"topologySpreadConstraints": [{
            "topologyKey": key, "labelSelector": web, "whenUnsatisfiable": "DoNotSchedule",
            "maxSkew": 1, "minDomains": min_domains, "nodeTaintsPolicy": taints,
        }]})
    };
    let mount =
        |claim| json!({"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": claim}}]});
    let specs = [
        json!({}),
        json!({"containers": [{"name": "c", "ports": [{"containerPort": 80, "hostPort": 80}]}]}),
        peer("podAffinity", "zone"),
        peer("podAntiAffinity", "rack"),
        spread("zone", 1, "Honor"),
        spread("zone", 3, "Ignore"),
        spread("rack", 2, "Ignore"),
        mount("shared"),
        mount("exclusive"),
    ];
    let kinds = [("web", false), ("web", true), ("db", false)];
    let mut pod = |spec: &Value, (app, terminating)| {
        let pod = json!({"metadata": {"labels": {"app": app}}, "spec": spec});
        Tenant { terminating, ..interner.pod(&from_value(pod).unwrap()) }
    };
    specs.iter().flat_map(|spec| kinds.map(|kind| pod(spec, kind))).collect()
}

fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    for (name, mode) in [("shared", "ReadWriteOnce"), ("exclusive", "ReadWriteOncePod")] {
        let claim = json!({
            "metadata": {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
            "spec": {"volumeName": name, "accessModes": [mode]},
        });
        let volume = json!({"spec": {"csi": {"driver": "d", "volumeHandle": name}}});
        let claim: PersistentVolumeClaim = from_value(claim).unwrap();
        let volume: PersistentVolume = from_value(volume).unwrap();
        catalog.claims.insert(("".into(), name.into()), Arc::new((&claim).into()));
        catalog.volumes.insert(name.into(), Arc::new((&volume).into()));
    }
    let driver = json!({"name": "d", "nodeID": "n", "allocatable": {"count": 1}});
    let limits: CSINode = from_value(json!({"spec": {"drivers": [driver]}})).unwrap();
    catalog.attach_limits.insert("n".into(), Arc::new((&limits).into()));
    catalog
}

fn afresh<'a>(state: &State<'a>, catalog: &'a Catalog) -> Layout<'a> {
    let mut layout = Layout::new(catalog);
    for (node, pods) in state {
        let index = layout.add_node(node.clone());
        pods.iter().for_each(|pod| layout.bind(index, pod));
    }
    layout
}

fn compare<'a>(layout: &mut Layout<'a>, state: &State<'a>, catalog: &'a Catalog, pod: &'a Tenant) {
    let mut fresh = afresh(state, catalog);
    let (demand, fresh_demand) = (layout.demand(pod), fresh.demand(pod));
    for index in 0..state.len() {
        assert_eq!(layout.fits(&demand, index), fresh.fits(&fresh_demand, index), "{pod:?}");
        assert_eq!(layout.occupancy(index), fresh.occupancy(index));
    }
}

#[test]
fn a_changed_layout_answers_like_one_built_afresh() {
    let mut interner = Interner::default();
    let (shapes, pods, catalog) = (shapes(&mut interner), pods(&mut interner), catalog());
    let config =
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&vec(step(), 0..60), |steps| {
        let mut state: State = vec![(shapes[0].clone(), Vec::new())];
        let (mut layout, mut checkpoints) = (afresh(&state, &catalog), Vec::new());
        for step in steps {
            match step {
                Step::AddNode(shape) => {
                    assert_eq!(layout.add_node(shape.get(&shapes).clone()), state.len());
                    state.push((shape.get(&shapes).clone(), Vec::new()));
                }
                Step::ChangeNode { node, shape } => {
                    layout.change_node(node.index(state.len()), shape.get(&shapes).clone());
                    node.get_mut(&mut state).0 = shape.get(&shapes).clone();
                }
                Step::Bind { node, pod } => {
                    layout.bind(node.index(state.len()), pod.get(&pods));
                    node.get_mut(&mut state).1.push(pod.get(&pods));
                }
                Step::Unbind { node, place } => {
                    let node = node.index(state.len());
                    let bound = &mut state[node].1;
                    if !bound.is_empty() {
                        layout.unbind(node, bound.remove(place.index(bound.len())));
                    }
                }
                Step::Ask(pod) => compare(&mut layout, &state, &catalog, pod.get(&pods)),
                Step::Checkpoint => checkpoints.push((layout.checkpoint(), state.clone())),
                Step::RollBack(depth) if !checkpoints.is_empty() => {
                    checkpoints.truncate(depth.index(checkpoints.len()) + 1);
                    let (checkpoint, earlier) = checkpoints.last().unwrap();
                    layout.roll_back(*checkpoint);
                    state.clone_from(earlier);
                }
                Step::RollBack(_) => {}
            }
        }
        pods.iter().for_each(|pod| compare(&mut layout, &state, &catalog, pod));
        Ok(())
    });
    outcome.unwrap();
}
