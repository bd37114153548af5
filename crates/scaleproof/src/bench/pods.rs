//! A workload's pods, and what owns and protects them.

use serde_json::{Value, json};

use super::{Task, Twist, Workload};

pub(super) const PODS_PER_NODE: usize = 30;
const PENDING_SETS: usize = 50;
const CREATED: &str = "2020-01-01T00:00:00Z";

/// The replica sets of either the running or the pending pods.
pub(super) struct Sets {
    workload: Workload,
    is_pending: bool,
    pub pods: usize,
    seed: u64,
    /// One pod of each set, which is changed into whichever is asked for.
    models: Vec<Model>,
}

struct Model {
    pod: Value,
    cpu_milli: u64,
    mebibytes: u64,
}

impl Sets {
    pub fn running(workload: Workload, seed: u64) -> Self {
        let size = if workload.task == Task::ScaleDown { (160, 600) } else { (525, 1024) };
        let sizes = vec![size; workload.nodes.div_ceil(2).max(PODS_PER_NODE)];
        Self::new(workload, false, workload.nodes * PODS_PER_NODE, &sizes, seed)
    }

    /// Each asks for 0.5 to 3 cores and 0.5 to 8 GiB.
    pub fn pending(workload: Workload, seed: u64) -> Self {
        let mut dice = fastrand::Rng::with_seed(seed);
        let sizes = [(); PENDING_SETS].map(|()| (dice.u64(1..=6) * 500, dice.u64(1..=16) * 512));
        Self::new(workload, true, workload.pending(), &sizes, seed)
    }

    fn new(
        workload: Workload,
        is_pending: bool,
        pods: usize,
        sizes: &[(u64, u64)],
        seed: u64,
    ) -> Self {
        let mut sets = Self { workload, is_pending, pods, seed, models: Vec::new() };
        for (set, &(cpu_milli, mebibytes)) in sizes.iter().enumerate() {
            sets.models.push(Model { pod: sets.model(&sets.name(set)), cpu_milli, mebibytes });
        }
        sets
    }

    fn name(&self, set: usize) -> String {
        format!("{}-{set}", if self.is_pending { "new" } else { "app" })
    }

    fn twist(&self) -> Twist {
        let are_placed = self.is_pending || self.workload.task == Task::ScaleDown;
        match self.workload.twist {
            twist if are_placed || twist == Twist::Realistic => twist,
            _ => Twist::None,
        }
    }

    /// The pod of this number. Numbers past `pods` are for replacements.
    pub fn pod(&mut self, number: usize) -> &mut Value {
        let (set, place) = (number % self.models.len(), number % self.pods.max(1) / PODS_PER_NODE);
        let (name, varies) =
            (format!("{}-{number}", self.name(set)), self.twist() == Twist::Shapes);
        let Model { pod, cpu_milli, mebibytes } = &mut self.models[set];
        let (mut cpu_milli, mut bytes) = (*cpu_milli, *mebibytes << 20);
        if varies {
            let mut dice = fastrand::Rng::with_seed(self.seed ^ (number as u64) << 20);
            cpu_milli = cpu_milli * dice.u64(70..=130) / 100;
            bytes = bytes * dice.u64(70..=130) / 100 + number as u64;
        }
        pod["spec"]["containers"][0]["resources"]["requests"] =
            json!({"cpu": format!("{cpu_milli}m"), "memory": bytes.to_string()});
        pod["metadata"]["uid"] = format!("{name}-uid").into();
        pod["metadata"]["name"] = name.into();
        if !self.is_pending {
            let groups = self.workload.groups;
            pod["spec"]["nodeName"] =
                format!("{}-{}", Workload::group_name(place % groups), place / groups + 1).into();
        }
        pod
    }

    /// The replica sets, and their budgets.
    pub fn owners(&self) -> impl Iterator<Item = Value> {
        let replicas = self.pods.div_ceil(self.models.len());
        self.models.iter().enumerate().flat_map(move |(set, Model { pod, .. })| {
            let (name, selector) = (self.name(set), json!({"matchLabels": {"app": self.name(set)}}));
            let metadata = json!({"namespace": "default", "name": name, "uid": name, "creationTimestamp": CREATED});
            let mut template = json!({"metadata": {"labels": pod["metadata"]["labels"]}, "spec": pod["spec"]});
            template["spec"]["nodeName"].take();
            let budget = (self.twist() == Twist::Budgets).then(|| {
                json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata,
                    "spec": {"selector": selector, "maxUnavailable": "100%"},
                    "status": {"disruptionsAllowed": replicas, "currentHealthy": replicas, "desiredHealthy": 0, "expectedPods": replicas}})
            });
            let set = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata,
                "spec": {"replicas": replicas, "selector": selector, "template": template},
                "status": {"replicas": replicas}});
            [set].into_iter().chain(budget)
        })
    }

    fn model(&self, set: &str) -> Value {
        let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": set, "uid": set, "controller": true});
        let status = match self.is_pending {
            true => {
                json!({"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]})
            }
            false => {
                json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
            }
        };
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "status": status,
            "metadata": {"namespace": "default", "creationTimestamp": CREATED, "labels": {"app": set}, "ownerReferences": [owner]},
            "spec": {"schedulerName": "default-scheduler", "containers": [{"name": "main", "image": "example.invalid/app"}]}});
        let peers = json!({"matchLabels": {"app": set}});
        if matches!(self.twist(), Twist::AntiAffinity | Twist::Spread) {
            pod["spec"]["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": peers}]);
        }
        if self.twist() == Twist::Spread {
            pod["spec"]["topologySpreadConstraints"] = json!([{"topologyKey": "topology.kubernetes.io/zone",
                "maxSkew": 2, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": peers}]);
        }
        if self.twist() == Twist::Realistic {
            flesh_out(&mut pod);
        }
        pod
    }
}

/// Brings a pod to about seven kilobytes, with what a Deployment's pod usually has.
fn flesh_out(pod: &mut Value) {
    let variables: Vec<_> = (0..20).map(|n| json!({"name": format!("SETTING_{n}"), "value": "https://service.example.invalid/path"})).collect();
    let probe = json!({"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10, "timeoutSeconds": 1});
    let names = ["config", "secrets", "kube-api-access"];
    let container = &mut pod["spec"]["containers"][0];
    container["env"] = json!(variables);
    container["ports"] = json!([{"name": "http", "containerPort": 8080, "protocol": "TCP"}]);
    container["volumeMounts"] =
        json!(names.map(
            |name| json!({"name": name, "mountPath": format!("/etc/{name}"), "readOnly": true})
        ));
    (container["livenessProbe"], container["readinessProbe"]) = (probe.clone(), probe);
    pod["spec"]["volumes"] = json!(names.map(
        |name| json!({"name": name, "projected": {"sources": [{"configMap": {"name": name}}]}})
    ));
    pod["spec"]["tolerations"] = json!(["not-ready", "unreachable"].map(|name| {
        json!({"key": format!("node.kubernetes.io/{name}"), "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300})
    }));
    pod["metadata"]["annotations"] =
        json!({"prometheus.io/scrape": "true", "checksum/config": "0".repeat(64)});
    pod["status"]["containerStatuses"] = json!([{"name": "main", "ready": true, "restartCount": 0, "image": "example.invalid/app",
        "imageID": format!("example.invalid/app@sha256:{}", "0".repeat(64)), "state": {"running": {"startedAt": CREATED}}}]);
    let managed =
        [("kube-controller-manager", "spec"), ("kubelet", "status")].map(|(manager, part)| {
            json!({"manager": manager, "operation": "Update", "apiVersion": "v1", "time": CREATED,
            "fieldsType": "FieldsV1", "fieldsV1": {format!("f:{part}"): field_set(&pod[part])}})
        });
    pod["metadata"]["managedFields"] = json!(managed);
}

/// The outline of a value, as managed fields record it.
fn field_set(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (format!("f:{name}"), field_set(value))).collect()
        }
        Value::Array(items) => items
            .iter()
            .map(|item| (format!("k:{}", json!({"name": item["name"]})), field_set(item)))
            .collect(),
        _ => json!({}),
    }
}
