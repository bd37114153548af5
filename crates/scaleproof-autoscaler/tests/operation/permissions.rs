//! The shipped IAM policies, and life with less.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use scaleproof::trace::Call;
use scaleproof::{Report, Runner, Suite, Verdict};
use serde_json::Value;

use crate::stage::{calls, connections, options, run, runner, times_of, with_flags};
use crate::tap::{Calls, Treatment};

/// Without the statements for what Auto Scaling itself checks, which no call names.
fn actions_of(policies: &[&str]) -> BTreeSet<String> {
    let read = |name| {
        std::fs::read(format!("{}/../../deploy/iam/{name}.json", env!("CARGO_MANIFEST_DIR")))
    };
    let policies =
        policies.iter().map(|name| serde_json::from_slice::<Value>(&read(name).unwrap()).unwrap());
    let statements = policies.flat_map(|policy| policy["Statement"].as_array().unwrap().clone());
    let called = statements.filter(|each| !each["Sid"].as_str().unwrap().starts_with("Implied"));
    called
        .flat_map(|each| serde_json::from_value::<Vec<_>>(each["Action"].clone()).unwrap())
        .collect()
}

fn actions_in_suite(tags: &str) -> BTreeSet<String> {
    let suite = Suite::built_in().unwrap().select(Some(&tags.parse().unwrap()), None);
    let (runner, seen) = (with_flags(&[]), Mutex::new(BTreeSet::new()));
    runner.run_all(
        suite.scenarios(),
        runner.default_jobs(),
        |_| {},
        |_, report| {
            seen.lock().extend(calls(&report).filter_map(|(_, call)| match call {
                Call::Aws(call) => Some(format!("{}:{}", call.service, call.action)),
                Call::Kubernetes(_) => None,
            }));
        },
    );
    seen.into_inner()
}

#[test]
fn the_policies_name_exactly_the_actions_in_the_suites_traces() {
    let mut seen = actions_in_suite("not @group-removal");
    assert_eq!(seen, actions_of(&["read", "scale"]));
    seen.extend(actions_in_suite("@group-removal"));
    assert_eq!(seen, actions_of(&["read", "scale", "create-groups"]));
    assert!(actions_of(&["read"]).iter().all(|action| action.contains(":Describe")));
}

/// A group cannot deliver, and its busy node cannot be protected.
fn unprotected(runner: &Runner, denial: &str, lack: &str) -> Report {
    let steps = format!(
        r#"
        Given the groups:
          | name    | nodes | busy | desired | launches |
          | general | 1     | 1    |         |          |
          | short   | 1     | 1    | 3       | fail     |
        {denial}
        When the autoscaler starts
        And the workload "web" asks for 2 pods of 3 cpu
        Then the pods of "web" run
        And the event "MissingPermission" is reported on configmap "cluster-autoscaler-status"
        When the provision time passes
        Then the autoscaler has not lowered the desired capacity of group "short"
        And the status shows "message" as "{lack}, so capacity that fails to launch stays on order, since lowering it could end a busy node""#
    );
    let report = run(runner, &steps);
    assert_eq!(report.verdict, Verdict::Passed, "{}", report.log);
    assert_eq!(
        report.log.lines().filter(|line| line.contains("ERROR") && line.contains(lack)).count(),
        1
    );
    report
}

#[test]
fn with_cluster_autoscalers_policy_it_stays_safe_and_says_what_is_missing() {
    let denial = "And the cloud will deny every protect call";
    let report =
        unprotected(&with_flags(&[]), denial, "IAM denies autoscaling:SetInstanceProtection");
    let tries = times_of(&report, "SetInstanceProtection");
    assert!(tries.len() > 1 && tries.windows(2).all(|pair| pair[1] - pair[0] > 299.0), "{tries:?}");
}

#[test]
fn with_cluster_autoscalers_role_it_does_the_same() {
    let subject = runner(|wiring| {
        let kube = Calls::default().tap(wiring.kube.clone(), |_, call| {
            let is_denied =
                call.contains("scaleproof-autoscaler-protection") || call.starts_with("PATCH");
            if is_denied { Treatment::Refuse(403) } else { Treatment::Pass }
        });
        let life = scaleproof_autoscaler::run(options(&wiring, &[]), connections(&wiring, kube));
        async { format!("{:?}", life.await) }
    });
    let lack = "RBAC denies get or patch on the ConfigMap scaleproof-autoscaler-protection";
    assert!(times_of(&unprotected(&subject, "", lack), "SetInstanceProtection").is_empty());
}
