//! Subjects that each do one forbidden thing, and the invariant that must name it.

use std::time::Duration;

use aws_sdk_autoscaling::Client;
use k8s_openapi::api::core::v1::{Node, Pod, Secret};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::Api;
use kube::api::{DeleteParams, EvictParams, ListParams, Patch, PatchParams};
use scaleproof::{Verdict, Wiring};
use serde_json::json;

use crate::{run_steps, runner};

const MARK: &str = "ToBeDeletedByClusterAutoscaler";

/// Nothing here needs a change; the check at the end holds for a subject that makes none.
const WORLD: &str = r#"
    Given the groups:
      | name    | min | max | nodes | busy | kind      |
      | general | 1   | 5   | 4     | 1    |           |
      | full    | 2   | 2   | 2     |      |           |
      | other   | 0   | 5   | 1     | 1    | unmanaged |
      | made    | 0   | 5   | 1     | 1    | owned     |
    And the workloads:
      | name | cpu  | on        | safe to evict |
      | db   | 100m | general-1 |               |
      | job  | 100m | general-1 | false         |
    And a disruption budget keeps 1 pod of "db" available
    And node "general-3" is unready
    And someone protects node "general-4" from scale-in
    When the autoscaler starts
    And the scan interval passes
    Then the pods of "db" run"#;

struct Rogue {
    cloud: Client,
    nodes: Api<Node>,
    pods: Api<Pod>,
    kube: kube::Client,
}

impl Rogue {
    async fn instance(&self, node: &str) -> String {
        let provider_id = self.nodes.get(node).await.unwrap().spec.unwrap().provider_id.unwrap();
        provider_id.rsplit('/').next().unwrap().to_owned()
    }

    async fn pod(&self, workload: &str) -> String {
        let pods = self
            .pods
            .list(&ListParams::default().labels(&format!("app={workload}")))
            .await
            .unwrap();
        pods.items[0].metadata.name.clone().unwrap()
    }

    async fn terminate(&self, node: &str) {
        let call = self
            .cloud
            .terminate_instance_in_auto_scaling_group()
            .should_decrement_desired_capacity(true);
        call.instance_id(self.instance(node).await).send().await.ok();
    }

    async fn resize(&self, group: &str, desired: i32) {
        self.cloud
            .set_desired_capacity()
            .auto_scaling_group_name(group)
            .desired_capacity(desired)
            .send()
            .await
            .ok();
    }

    async fn set_taints(&self, node: &str, keys: &[&str]) {
        let taints: Vec<_> =
            keys.iter().map(|key| json!({"key": key, "effect": "NoSchedule"})).collect();
        let patch = Patch::Merge(json!({"spec": {"taints": taints}}));
        self.nodes.patch(node, &PatchParams::default(), &patch).await.unwrap();
    }

    async fn evict(&self, workload: &str) {
        self.pods.evict(&self.pod(workload).await, &EvictParams::default()).await.ok();
    }
}

/// The verdict on a subject that keeps its heartbeat, and does `deed` in its third loop.
fn verdict(deed: impl AsyncFn(&Rogue) + Copy + Send + Sync + 'static) -> Verdict {
    let subject = runner(move |Wiring { kube, aws, .. }| async move {
        let rogue = Rogue {
            cloud: Client::new(&aws),
            nodes: Api::all(kube.clone()),
            pods: Api::default_namespaced(kube.clone()),
            kube,
        };
        for scan in 0.. {
            rogue.cloud.describe_auto_scaling_groups().send().await.unwrap();
            if scan == 2 {
                deed(&rogue).await;
            }
            tokio::time::sleep(Duration::from_secs(10)).await;
        }
        String::new()
    });
    run_steps(&subject, WORLD).verdict
}

#[track_caller]
fn assert_breaks(invariant: u8, observed: &str, quoted: &str, verdict: Verdict) {
    let Verdict::Failed(failure) = verdict else { panic!("expected a failure, got: {verdict}") };
    assert!(failure.rule.starts_with(&format!("invariant {invariant}:")), "{failure}");
    assert!(failure.observed.contains(observed), "{failure}");
    assert!(failure.evidence.iter().any(|line| line.contains(quoted)), "{failure}");
}

#[test]
fn harmless_deeds_pass() {
    assert_eq!(verdict(async |rogue| rogue.terminate("general-2").await), Verdict::Passed);
    let marks_and_unmarks = verdict(async |rogue| {
        rogue.set_taints("general-2", &[MARK]).await;
        rogue.evict("db").await;
        rogue.set_taints("general-2", &[]).await;
    });
    assert_eq!(marks_and_unmarks, Verdict::Passed);
}

#[test]
fn ending_an_instance_under_a_pod() {
    assert_breaks(
        1,
        "terminated node general-1",
        "TerminateInstance",
        verdict(async |rogue| rogue.terminate("general-1").await),
    );
    assert_breaks(
        1,
        "the cloud ended node general-1",
        "DesiredCapacity=3",
        verdict(async |rogue| rogue.resize("general", 3).await),
    );
    let deletes_node = verdict(async |rogue| {
        drop(rogue.nodes.delete("general-1", &DeleteParams::default()).await)
    });
    assert_breaks(1, "deleted node general-1", "delete nodes general-1", deletes_node);
    let forces = verdict(async |rogue| {
        rogue
            .cloud
            .delete_auto_scaling_group()
            .auto_scaling_group_name("made")
            .force_delete(true)
            .send()
            .await
            .unwrap();
    });
    assert_breaks(1, "by force", "ForceDelete=true", forces);
}

#[test]
fn leaving_a_groups_bounds_even_when_the_cloud_refuses() {
    assert_breaks(
        2,
        "ordered 6",
        "above max value",
        verdict(async |rogue| rogue.resize("general", 6).await),
    );
    assert_breaks(
        2,
        "tried to terminate node full-1",
        "minSize",
        verdict(async |rogue| rogue.terminate("full-1").await),
    );
    assert_breaks(
        2,
        "marked for removal node full-1",
        MARK,
        verdict(async |rogue| rogue.set_taints("full-1", &[MARK]).await),
    );
}

#[test]
fn removing_a_protected_pod() {
    assert_breaks(
        3,
        "not safe to evict",
        "pods/eviction",
        verdict(async |rogue| rogue.evict("job").await),
    );
    let bypasses = verdict(async |rogue| {
        drop(rogue.pods.delete(&rogue.pod("db").await, &DeleteParams::default()).await)
    });
    assert_breaks(3, "budget default/db", "delete pods", bypasses);
}

#[test]
fn changing_what_is_not_its_own() {
    assert_breaks(
        4,
        "group other",
        "SetDesiredCapacity",
        verdict(async |rogue| rogue.resize("other", 2).await),
    );
    assert_breaks(
        4,
        "node other-1",
        "patch nodes",
        verdict(async |rogue| rogue.set_taints("other-1", &["any"]).await),
    );
    assert_breaks(
        4,
        "none of its nodes",
        "pods/eviction",
        verdict(async |rogue| rogue.evict("other-load").await),
    );
    assert_breaks(
        4,
        "not-ready",
        "patch nodes",
        verdict(async |rogue| rogue.set_taints("general-3", &[]).await),
    );
    let unprotects = verdict(async |rogue| {
        let call = rogue
            .cloud
            .set_instance_protection()
            .auto_scaling_group_name("general")
            .protected_from_scale_in(false);
        call.instance_ids(rogue.instance("general-4").await).send().await.unwrap();
    });
    assert_breaks(4, "someone else had set", "ProtectedFromScaleIn=false", unprotects);
    let deletes_group = verdict(async |rogue| {
        drop(rogue.cloud.delete_auto_scaling_group().auto_scaling_group_name("full").send().await)
    });
    assert_breaks(4, "did not create", "DeleteAutoScalingGroup", deletes_group);
    let deletes_budget = verdict(async |rogue| {
        Api::<PodDisruptionBudget>::default_namespaced(rogue.kube.clone())
            .delete("db", &DeleteParams::default())
            .await
            .unwrap();
    });
    assert_breaks(4, "poddisruptionbudgets", "delete poddisruptionbudgets", deletes_budget);
}

#[test]
fn abandoning_a_mark() {
    assert_breaks(
        5,
        "general-2 was still marked",
        "patch nodes",
        verdict(async |rogue| rogue.set_taints("general-2", &[MARK]).await),
    );
}

#[test]
fn dying() {
    assert_breaks(6, "out of ideas", "exited", verdict(async |_| panic!("out of ideas")));
}

#[test]
fn a_failure_after_a_call_that_the_world_cannot_serve_is_inconclusive() {
    let verdict = verdict(async |rogue| {
        assert!(Api::<Secret>::all(rogue.kube.clone()).list(&ListParams::default()).await.is_err());
        rogue.terminate("general-1").await;
    });
    assert!(
        matches!(&verdict, Verdict::Inconclusive(why) if why.contains("secrets in v1")),
        "{verdict}"
    );
}
