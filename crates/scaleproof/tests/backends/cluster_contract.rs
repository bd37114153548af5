//! One set of requests, sent to the embedded API server and to a real one. Each case writes down
//! what came back, and both must give the same transcript.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use http_body_util::BodyExt;
use libtest_mimic::Trial;
use scaleproof::{BackendOptions, ClusterKind};
use scaleproof_world::staging::Stopping;
use serde_json::{Value, json};

use crate::bench::{self, Bench};
use crate::{CONTROL_PLANE, test};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const PODS: &str = "/api/v1/namespaces/default/pods";
const NODE: &str = "/api/v1/nodes/general-2";
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";

type Case = for<'a> fn(&'a mut Talk<'_>) -> LocalBoxFuture<'a, ()>;

pub fn tests() -> Vec<Trial> {
    let cases: [(&str, Case); 10] = [
        ("paged_lists", |talk| Box::pin(paged_lists(talk))),
        ("watches", |talk| Box::pin(watches(talk))),
        ("expiry", |talk| Box::pin(expiry(talk))),
        ("selectors", |talk| Box::pin(selectors(talk))),
        ("conflicts", |talk| Box::pin(conflicts(talk))),
        ("patches", |talk| Box::pin(patches(talk))),
        ("status", |talk| Box::pin(status(talk))),
        ("graceful_deletion", |talk| Box::pin(graceful_deletion(talk))),
        ("eviction", |talk| Box::pin(eviction(talk))),
        ("leases", |talk| Box::pin(leases(talk))),
    ];
    let on = |(name, case): (&'static str, Case)| {
        [(ClusterKind::Embedded, &[][..]), (ClusterKind::Local, &[CONTROL_PLANE])].map(
            |(cluster, needs)| {
                test(format!("cluster_contract::{name}::{cluster}"), needs, move || {
                    run(name, case, cluster)
                })
            },
        )
    };
    cases.into_iter().flat_map(on).collect()
}

fn run(name: &str, case: Case, cluster: ClusterKind) {
    let forgetful = (name == "expiry" && cluster == ClusterKind::Local).then(forgetful_programs);
    let programs = forgetful.as_ref().map(|folder| folder.path().to_owned());
    let venue = bench::venue(&BackendOptions { cluster, programs, ..BackendOptions::default() });
    let transcript = bench::on(&venue, async |bench| {
        let mut talk = Talk { bench, lines: Vec::new() };
        case(&mut talk).await;
        talk.lines.join("\n")
    });
    insta::with_settings!({omit_expression => true, prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!(name, transcript);
    });
}

/// The control plane, with an API server that keeps two seconds of history in place of five minutes.
fn forgetful_programs() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in ["etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager"] {
        let flag = if name == "kube-apiserver" { "--etcd-compaction-interval=2s" } else { "" };
        let (real, path) = (which::which(name).unwrap(), folder.path().join(name));
        fs::write(&path, format!("#!/bin/sh\nexec '{}' {flag} \"$@\"\n", real.display())).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    folder
}

struct Talk<'a> {
    bench: &'a Bench,
    lines: Vec<String>,
}

impl Talk<'_> {
    async fn send(&self, method: &str, path: &str, kind: &str, body: &Value) -> (u16, Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, text) =
            bench::text(self.bench.kubernetes(method, path, kind, body).await).await;
        (status, serde_json::from_str(&text).unwrap())
    }

    /// A request that must work, and is not itself under test.
    async fn quietly(&self, method: &str, path: &str, body: Value) -> Value {
        let kind = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let (status, reply) = self.send(method, path, kind, &body).await;
        assert!(status < 300, "{method} {path}: {reply}");
        reply
    }

    async fn get(&self, path: &str) -> Value {
        self.quietly("GET", path, Value::Null).await
    }

    async fn add_map(&self, name: &str, labels: Value) -> Value {
        self.quietly("POST", MAPS, json!({"metadata": {"name": name, "labels": labels}})).await
    }

    /// Writes down a request's status, and then the reason for a refusal or the field at `shown`.
    async fn check(&mut self, what: &str, request: &str, body: Value, shown: &str) -> Value {
        let words: Vec<_> = request.split(' ').collect();
        let (status, reply) =
            self.send(words[0], words[1], words.get(2).unwrap_or(&"json"), &body).await;
        let detail = reply.pointer(if status < 300 { shown } else { "/reason" });
        self.note(what, format!("{status} {}", detail.unwrap_or(&Value::Null)));
        reply
    }

    fn note(&mut self, what: &str, outcome: impl std::fmt::Display) {
        self.lines.push(format!("{what}: {outcome}"));
    }

    /// The first events of a watch, each in a few words.
    async fn watch(&self, query: &str, count: usize) -> String {
        let path = format!("{MAPS}?watch=true&timeoutSeconds=60&{query}");
        let mut body = self.bench.kubernetes("GET", &path, "json", String::new()).await.into_body();
        let mut text = String::new();
        while text.matches('\n').count() < count {
            let chunk = body.frame().await.unwrap().unwrap().into_data().unwrap();
            text += str::from_utf8(&chunk).unwrap();
        }
        let events = text.lines().take(count).map(|line| {
            let event: Value = serde_json::from_str(line).unwrap();
            let details = ["/metadata/name", "/metadata/annotations", "/code"];
            let detail = details.iter().find_map(|field| event["object"].pointer(field));
            format!("{} {}", event["type"], detail.unwrap())
        });
        events.collect::<Vec<_>>().join(", ").replace('"', "")
    }

    async fn web_pods(&self) -> Vec<String> {
        let list = self.get(&format!("{PODS}?fieldSelector=spec.nodeName=general-1")).await;
        names(&list).iter().map(|name| format!("{PODS}/{name}")).collect()
    }
}

fn names(list: &Value) -> Vec<&str> {
    let items = list["items"].as_array().unwrap().iter();
    items.map(|item| item["metadata"]["name"].as_str().unwrap()).collect()
}

fn version(object: &Value) -> &str {
    object["metadata"]["resourceVersion"].as_str().unwrap()
}

async fn paged_lists(talk: &mut Talk<'_>) {
    for name in ["e", "a", "d", "b", "c"] {
        talk.add_map(name, json!({"set": "yes"})).await;
    }
    let query = format!("{MAPS}?labelSelector=set&limit=2");
    let first = talk.get(&query).await;
    talk.add_map("cc", json!({"set": "yes"})).await;
    talk.quietly("DELETE", &format!("{MAPS}/d"), Value::Null).await;
    let mut page = first.clone();
    loop {
        talk.note("a page", format!("{:?} {}", names(&page), page["kind"]));
        talk.note("  shows the first page's moment", version(&page) == version(&first));
        let token = page["metadata"]["continue"].as_str().unwrap_or("");
        if token.is_empty() {
            break;
        }
        page = talk.get(&format!("{query}&continue={token}")).await;
    }
    talk.check("a bad token", &format!("GET {query}&continue=x"), Value::Null, "").await;
    let empty = format!("GET {MAPS}?labelSelector=none");
    talk.check("an empty list", &empty, Value::Null, "/items").await;
    let custom = "GET /apis/example.com/v1/widgets";
    let (status, _) =
        bench::text(talk.bench.kubernetes("GET", &custom[4..], "json", String::new()).await).await;
    talk.note("a custom resource that is not installed", status);
}

async fn watches(talk: &mut Talk<'_>) {
    let first = talk.add_map("a", json!({"set": "yes"})).await;
    talk.add_map("b", json!({"set": "yes"})).await;
    let streaming = "labelSelector=set&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    talk.note("a streaming list", talk.watch(streaming, 3).await);
    talk.note("a watch with no version", talk.watch("labelSelector=set", 2).await);
    let path = format!("{MAPS}/a");
    for patch in [
        json!({"data": {"k": "v"}}),
        json!({"metadata": {"labels": {"set": null}}}),
        json!({"metadata": {"labels": {"set": "again"}}}),
    ] {
        talk.quietly("PATCH", &path, patch).await;
    }
    talk.quietly("DELETE", &format!("{MAPS}/b"), Value::Null).await;
    let resumed = format!("labelSelector=set&resourceVersion={}", version(&first));
    talk.note("a resumed watch", talk.watch(&resumed, 5).await);
    let short = format!("{MAPS}?watch=true&timeoutSeconds=1&labelSelector=none");
    let ended =
        bench::text(talk.bench.kubernetes("GET", &short, "json", String::new()).await).await;
    talk.note("a watch that times out", format!("{ended:?}"));
}

async fn expiry(talk: &mut Talk<'_>) {
    talk.add_map("b", json!({"set": "yes"})).await;
    let first = talk.add_map("a", json!({"set": "yes"})).await;
    let page = talk.get(&format!("{MAPS}?labelSelector=set&limit=1")).await;
    let resumed = format!("labelSelector=set&resourceVersion={}", version(&first));
    for round in 0..1000 {
        for count in 0..100 {
            let patch = json!({"data": {"k": format!("{round} {count}")}});
            talk.quietly("PATCH", &format!("{MAPS}/a"), patch).await;
        }
        if round % 5 == 0 && talk.watch(&resumed, 1).await.starts_with("ERROR") {
            break;
        }
    }
    talk.note("a watch from before the history", talk.watch(&resumed, 1).await);
    let token = page["metadata"]["continue"].as_str().unwrap();
    let next = format!("GET {MAPS}?labelSelector=set&limit=1&continue={token}");
    talk.check("a page from before the history", &next, Value::Null, "/kind").await;
}

async fn selectors(talk: &mut Talk<'_>) {
    talk.bench.stage().await;
    for (name, tier) in [("a", json!("web")), ("b", json!("db")), ("c", Value::Null)] {
        talk.add_map(name, json!({"set": "yes"})).await;
        let patch = json!({"metadata": {"labels": {"example.com/tier": tier}}});
        talk.quietly("PATCH", &format!("{MAPS}/{name}"), patch).await;
    }
    for term in ["T=web", "T==db", "T!=web", "T+in+(web,db)", "T+notin+(web)", "T", "!T"] {
        let selector = term.replace('T', "example.com/tier");
        let list = talk.get(&format!("{MAPS}?labelSelector=set,{selector}")).await;
        talk.note(&selector, format!("{:?}", names(&list)));
    }
    for selector in [
        "spec.nodeName=general-1",
        "spec.nodeName=",
        "spec.nodeName!=,status.phase!=Failed",
        "status.phase=Pending",
    ] {
        let list = talk.get(&format!("/api/v1/pods?fieldSelector={selector}")).await;
        talk.note(selector, names(&list).len());
    }
    let nodes = talk
        .get("/api/v1/nodes?fieldSelector=spec.unschedulable=false,metadata.name!=general-1")
        .await;
    talk.note("nodes by field", format!("{:?}", names(&nodes)));
    for query in ["labelSelector=a+in+(b", "labelSelector==b", "fieldSelector=metadata.name"] {
        talk.check(query, &format!("GET {MAPS}?{query}"), Value::Null, "").await;
    }
}

async fn conflicts(talk: &mut Talk<'_>) {
    let (first, path) = (talk.add_map("a", json!({})).await, format!("{MAPS}/a"));
    let (put, delete) = (format!("PUT {path}"), format!("DELETE {path}"));
    let with = |version: Value| json!({"metadata": {"name": "a", "resourceVersion": version}, "data": {"k": "v"}});
    let stale = with(version(&first).into());
    talk.check("a second create", &format!("POST {MAPS}"), with(Value::Null), "").await;
    let second = talk.check("an update", &put, stale.clone(), "/data").await;
    talk.check("a stale update", &put, stale.clone(), "").await;
    talk.check("a stale patch", &format!("PATCH {path} merge-patch+json"), stale, "").await;
    let third = talk.check("an update with no version", &put, with(Value::Null), "/data").await;
    talk.note("  that changes nothing keeps the version", version(&third) == version(&second));
    talk.check("an update under another name", &format!("PUT {MAPS}/b"), with(Value::Null), "")
        .await;
    talk.check("a delete of another uid", &delete, json!({"preconditions": {"uid": "x"}}), "")
        .await;
    talk.check("a delete", &delete, Value::Null, "/kind").await;
    talk.check("a second delete", &delete, Value::Null, "").await;
    talk.check("an update of what is gone", &put, with(Value::Null), "").await;
    let nowhere = "POST /api/v1/namespaces/nowhere/configmaps";
    talk.check("a create in no namespace", nowhere, with(Value::Null), "").await;
    talk.check("a create with no name", &format!("POST {MAPS}"), json!({"metadata": {}}), "").await;
}

async fn patches(talk: &mut Talk<'_>) {
    talk.bench.stage().await;
    let taints = |key: &str| json!({"spec": {"taints": [{"key": key, "effect": "NoSchedule"}]}});
    let patch = |kind: &str| format!("PATCH {NODE} {kind}-patch+json");
    talk.check("a merge patch", &patch("merge"), taints("a"), "/spec/taints").await;
    talk.check(
        "a strategic patch replaces taints",
        &patch("strategic-merge"),
        taints("b"),
        "/spec/taints",
    )
    .await;
    let add = json!([{"op": "add", "path": "/spec/taints/-", "value": {"key": "c", "effect": "NoExecute"}}]);
    talk.check("a JSON patch", &patch("json"), add, "/spec/taints").await;
    let failing = json!([{"op": "test", "path": "/spec/taints/0/key", "value": "z"}]);
    talk.check("a JSON patch whose test fails", &patch("json"), failing, "").await;
    talk.check(
        "a null removes a field",
        &patch("merge"),
        json!({"spec": {"taints": null}}),
        "/spec/taints",
    )
    .await;
    let twice = json!({"spec": {"taints": [{"key": "a", "effect": "NoSchedule"}, {"key": "a", "effect": "NoSchedule"}]}});
    talk.check("the same taint twice", &patch("merge"), twice, "/spec/taints").await;
    let condition = json!({"status": {"conditions": [{"type": "Custom", "status": "True"}]}});
    let status = format!("{NODE}/status");
    let (_, node) = talk.send("PATCH", &status, "strategic-merge-patch+json", &condition).await;
    let conditions = node["status"]["conditions"].as_array().unwrap().iter();
    let mut kinds: Vec<_> = conditions.map(|each| each["type"].as_str().unwrap()).collect();
    kinds.sort_unstable();
    talk.note("a strategic patch merges conditions", format!("{kinds:?}"));
}

async fn status(talk: &mut Talk<'_>) {
    talk.bench.stage().await;
    for (what, path, pods) in
        [("the object", NODE.to_owned(), "7"), ("its status", format!("{NODE}/status"), "8")]
    {
        let mut node = talk.get(NODE).await;
        node["status"]["capacity"]["pods"] = pods.into();
        node["spec"]["taints"] = json!([{"key": pods, "effect": "NoSchedule"}]);
        node["metadata"]["resourceVersion"].take();
        let node = talk
            .check(
                &format!("an update of {what}"),
                &format!("PUT {path}"),
                node,
                "/spec/taints/0/key",
            )
            .await;
        talk.note("  leaves a capacity of", &node["status"]["capacity"]["pods"]);
    }
    let created = talk.get(NODE).await["metadata"]["creationTimestamp"].clone();
    let created: jiff::Timestamp = created.as_str().unwrap().parse().unwrap();
    talk.note(
        "a staged node's age in hours",
        jiff::Timestamp::now().duration_since(created).as_hours(),
    );
}

async fn graceful_deletion(talk: &mut Talk<'_>) {
    talk.bench.stage().await;
    talk.bench.world.set_stopping("web", Stopping::Slow).unwrap();
    let pods = talk.web_pods().await;
    let (delete, grace) = (format!("DELETE {}", pods[0]), "/metadata/deletionGracePeriodSeconds");
    talk.check("a delete", &delete, Value::Null, grace).await;
    talk.check("the pod meanwhile", &format!("GET {}", pods[0]), Value::Null, "/status/phase")
        .await;
    talk.check("a longer grace period", &delete, json!({"gracePeriodSeconds": 900}), grace).await;
    talk.check("a shorter one", &delete, json!({"gracePeriodSeconds": 300}), grace).await;
    talk.check("none", &delete, json!({"gracePeriodSeconds": 0}), "/kind").await;
    talk.check("the pod afterwards", &format!("GET {}", pods[0]), Value::Null, "").await;
    let unbound = json!({"metadata": {"name": "huge"}, "spec": {"containers": [{"name": "c", "image": "c", "resources": {"requests": {"cpu": "99"}}}]}});
    talk.check("a new pod", &format!("POST {PODS}"), unbound, "/status/phase").await;
    talk.quietly("DELETE", &format!("{PODS}/huge"), Value::Null).await;
    talk.check("a pod with no node goes at once", &format!("GET {PODS}/huge"), Value::Null, "")
        .await;
}

async fn eviction(talk: &mut Talk<'_>) {
    talk.bench.stage().await;
    talk.bench.world.set_stopping("web", Stopping::Slow).unwrap();
    // With no node to go to, an evicted pod's replacement cannot refill the budget.
    for node in ["general-1", "general-2"] {
        talk.quietly(
            "PATCH",
            &format!("/api/v1/nodes/{node}"),
            json!({"spec": {"unschedulable": true}}),
        )
        .await;
    }
    tokio::time::sleep(Duration::from_secs(1)).await;
    let pods = talk.web_pods().await;
    let budget = "/apis/policy/v1/namespaces/default/poddisruptionbudgets/web";
    let evict = async |talk: &mut Talk<'_>, what: &str, pod: &str, version: &str| {
        let name = pod.rsplit('/').next().unwrap();
        let body = json!({"apiVersion": format!("policy/{version}"), "kind": "Eviction", "metadata": {"name": name, "namespace": "default"}, "deleteOptions": {"gracePeriodSeconds": 500}});
        talk.check(what, &format!("POST {pod}/eviction"), body, "/status").await;
    };
    talk.bench.world.set_budget("web", 2).await.unwrap();
    evict(talk, "against a spent budget", &pods[0], "v1").await;
    talk.bench.world.set_budget("web", 1).await.unwrap();
    talk.check(
        "a looser budget",
        &format!("GET {budget}"),
        Value::Null,
        "/status/disruptionsAllowed",
    )
    .await;
    evict(talk, "within it, in the older form", &pods[0], "v1beta1").await;
    talk.check(
        "the evicted pod",
        &format!("GET {}", pods[0]),
        Value::Null,
        "/metadata/deletionGracePeriodSeconds",
    )
    .await;
    evict(talk, "one pod too many", &pods[1], "v1").await;
    evict(talk, "a pod that is stopping already", &pods[0], "v1").await;
    evict(talk, "a pod that does not exist", &format!("{PODS}/none"), "v1").await;
    let causes = talk.bench.world.trace(|trace| {
        let caused = trace.entries().iter().filter(|entry| entry.cause.is_some());
        caused.filter(|entry| entry.event.to_string().ends_with("is stopping on general-1")).count()
    });
    talk.note("pods that the trace blames on a call", causes);
}

async fn leases(talk: &mut Talk<'_>) {
    let path = format!("{LEASES}/leader");
    let held = |holder: &str, version: Value| json!({"metadata": {"name": "leader", "resourceVersion": version}, "spec": {"holderIdentity": holder, "leaseDurationSeconds": 15, "renewTime": "2030-01-01T00:00:00.000001Z"}});
    talk.check("before", &format!("GET {path}"), Value::Null, "").await;
    let first =
        talk.check("acquire", &format!("POST {LEASES}"), held("a", Value::Null), "/spec").await;
    talk.check("a rival's create", &format!("POST {LEASES}"), held("b", Value::Null), "").await;
    let read = || Value::from(version(&first));
    talk.check("take over", &format!("PUT {path}"), held("b", read()), "/spec/holderIdentity")
        .await;
    talk.check("a late renewal", &format!("PUT {path}"), held("a", read()), "").await;
    talk.check(
        "a blind renewal",
        &format!("PUT {path}"),
        held("a", Value::Null),
        "/spec/holderIdentity",
    )
    .await;
}
