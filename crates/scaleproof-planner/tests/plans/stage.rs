//! A small cluster to plan for. Every node has 4 cores and 16 GiB.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use scaleproof_fit::{Interner, Resources};
use scaleproof_planner::*;
use serde_json::{Value, from_value, json};

pub const RIPE: i64 = 601;
pub const OPTIONS: &str = "k8s.io/cluster-autoscaler/node-template/autoscaling-options";

pub struct Stage {
    pub snapshot: Snapshot,
    pub memory: Memory,
    pub settings: Settings,
    pub interner: Interner,
}

pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

pub fn machine(name: &str, cores: i64) -> Machine {
    let capacity = Resources { cpu_milli: cores * 1000, memory: 16 << 30, ..Resources::default() };
    Machine { instance_type: name.into(), architecture: "amd64".into(), capacity }
}

pub fn removed(plan: &Plan) -> Vec<&str> {
    plan.removals.iter().flat_map(|removal| &removal.nodes).map(|node| &*node.node).collect()
}

impl Stage {
    pub fn new() -> Self {
        let minutes = Duration::from_mins;
        let unlimited = Limits { min: 0, max: i64::MAX };
        let settings = Settings {
            scan_interval: Duration::from_secs(10),
            unneeded_time: minutes(10),
            unready_time: minutes(20),
            utilization_threshold: 0.5,
            gpu_utilization_threshold: 0.5,
            ignore_daemon_utilization: false,
            ignore_mirror_utilization: false,
            scale_down: true,
            remove_unready: true,
            drain: DrainPolicy {
                keep_system_pods: true,
                system_pod_age: None,
                keep_local_storage: true,
                keep_custom_controller_pods: true,
                min_replicas: 0,
                evict_daemons_when_occupied: true,
                evict_daemons_when_empty: false,
            },
            growth: GrowthPolicy {
                pod_delay: Duration::ZERO,
                bypassed_schedulers: Vec::new(),
                allowed_schedulers: Vec::new(),
                expanders: vec![Expander::LeastWaste],
                balance: None,
                max_order: 1000,
                max_nodes: None,
                enforce_minimum: false,
                from_nothing: true,
            },
            expendable_below: -10,
            startup_taints: Vec::new(),
            startup_taint_prefixes: Vec::new(),
            status_taints: Vec::new(),
            tolerated_unready: 3,
            tolerated_unready_percent: 45.0,
            local_cooldowns: false,
            max_soft_marks: 10,
            delay_after_add: minutes(10),
            delay_after_delete: Duration::ZERO,
            delay_after_failure: minutes(3),
            provision_time: minutes(15),
            startup_time: minutes(15),
            max_removals: 10,
            max_drains: 1,
            max_unneeded_nodes: 500,
            initial_backoff: minutes(5),
            max_backoff: minutes(30),
            backoff_reset: minutes(180),
            cpu_milli_total: unlimited,
            memory_total: unlimited,
            creation: None,
        };
        let (mut snapshot, mut interner) = (Snapshot::default(), Interner::default());
        let web = from_value(json!({"namespace": "default", "name": "web"})).unwrap();
        snapshot
            .workloads
            .controllers
            .insert(Controller::new("ReplicaSet", &web, &mut interner), None);
        Self { snapshot, memory: Memory::default(), settings, interner }
    }

    /// Adds a group with the nodes `NAME-0`, `NAME-1` and so on.
    pub fn group(&mut self, name: &str, min: u32, nodes: u32, max: u32) -> &mut Group {
        let sizing = Sizing::Known(machine("medium", 4));
        let mut group =
            Group { name: name.into(), min, max, desired: nodes, sizing, ..Group::default() };
        for node in (0..nodes).map(|index| format!("{name}-{index}")) {
            let object = json!({
                "metadata": {"name": node, "labels": {"kubernetes.io/hostname": node, "zone": name}},
                "spec": {"providerID": format!("aws:///z/i-{node}")},
                "status": {
                    "capacity": {"cpu": "4", "memory": "16Gi", "pods": "110"},
                    "conditions": [{"type": "Ready", "status": "True"}],
                },
            });
            self.snapshot
                .nodes
                .push(Arc::new(Node::new(&from_value(object).unwrap(), &mut self.interner)));
            let id = format!("i-{node}").into();
            group.instances.push(Instance {
                id,
                state: InstanceState::InService,
                protected: false,
            });
        }
        self.snapshot.groups.push(group);
        self.snapshot.groups.last_mut().unwrap()
    }

    pub fn atomic_group(&mut self, name: &str, nodes: u32, max: u32) {
        self.group(name, 0, nodes, max)
            .tags
            .insert(format!("{OPTIONS}/zeroormaxnodescaling"), "true".into());
    }

    pub fn node(&mut self, index: usize) -> &mut Node {
        Arc::make_mut(&mut self.snapshot.nodes[index])
    }

    /// Adds a replica on `node`, or an unschedulable one if that is empty.
    pub fn pod(&mut self, name: &str, cpu: &str, node: &str) {
        self.pod_with(name, cpu, node, |_| {});
    }

    pub fn pod_with(&mut self, name: &str, cpu: &str, node: &str, edit: impl FnOnce(&mut Value)) {
        let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "u", "controller": true});
        let mut object = json!({
            "metadata": {"namespace": "default", "name": name, "ownerReferences": [owner]},
            "spec": {"nodeName": node, "containers": [{"name": "c", "resources": {"requests": {"cpu": cpu}}}]},
        });
        if node.is_empty() {
            object["status"]["conditions"] =
                json!([{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]);
        }
        edit(&mut object);
        let pod = Pod::new(&from_value(object).unwrap(), &mut self.interner);
        Arc::make_mut(&mut self.snapshot.pods).put(pod);
    }

    pub fn deleting(&mut self, instance: &str, drains: bool) {
        self.snapshot
            .actuation
            .deletions
            .insert(instance.into(), Deletion { drains, limited: true });
    }

    pub fn plan(&mut self, second: i64) -> Plan {
        plan(&self.snapshot, &mut self.memory, &self.settings, at(second))
    }

    /// The plan once whatever is unneeded now has been so for long enough.
    pub fn ripe_plan(&mut self) -> Plan {
        self.plan(0);
        self.plan(RIPE)
    }
}
