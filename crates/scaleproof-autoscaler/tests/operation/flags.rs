//! Flags that no scenario of the suite sets. Each is shown with and without.

use scaleproof::Verdict;

use crate::stage::{run, with_flags};

fn assert_decides(flags: &'static [&'static str], steps: &str) {
    assert_eq!(run(&with_flags(flags), steps).verdict, Verdict::Passed);
    let without = run(&with_flags(&[]), steps).verdict;
    assert!(matches!(without, Verdict::Failed(_)), "{without:?}");
}

#[test]
fn only_the_pods_of_allowed_schedulers_get_nodes() {
    let steps = r#"
        Given the groups:
          | name    | nodes | busy |
          | general | 2     | 1    |
        And someone cordons node "general-2"
        And the workload "web" asks for 1 pod of 3 cpu
        When the autoscaler starts
        Then no group grows
        And node "general-2" is removed"#;
    assert_decides(&["--allowed-scheduler-names=volcano"], steps);
}

#[test]
fn a_startup_taint_is_known_by_its_prefix() {
    let steps = r#"
        Given the groups:
          | name    | nodes | busy |
          | general | 1     | 1    |
        And someone taints node "general-1" with "cni.example/starting=yes:NoSchedule"
        And the workload "web" asks for 2 pods of 3 cpu
        When the autoscaler starts
        Then the pods of "web" run, however late"#;
    assert_decides(&["--startup-taint-prefix=cni.example/"], steps);
}

#[test]
fn an_old_system_pod_stops_keeping_its_node() {
    let steps = r#"
        Given the groups:
          | name    | nodes | busy |
          | general | 2     | 1    |
        And the workloads:
          | name | cpu  | on        | namespace   | age |
          | dns  | 100m | general-2 | kube-system | 2h  |
        When the autoscaler starts
        Then node "general-2" is removed"#;
    assert_decides(&["--blocking-system-pod-distruption-timeout=1h"], steps);
}

#[test]
fn wider_ratios_make_groups_alike() {
    let steps = r#"
        Given the setting "balance" is "true"
        And the groups:
          | name | zone       | nodes | busy | reserved cpu |
          | east | us-east-1a | 1     | 1    |              |
          | west | us-east-1b | 1     | 1    | 400m         |
        And the workload "web" asks for 4 pods of 3 cpu
        When the autoscaler starts
        Then the first order for group "east" is for 2 nodes
        And the first order for group "west" is for 2 nodes"#;
    assert_decides(
        &["--max-allocatable-difference-ratio=0.2", "--max-free-difference-ratio=0.2"],
        steps,
    );
}

#[test]
fn the_table_of_flags_is_current() {
    let program = env!("CARGO_BIN_EXE_scaleproof-autoscaler");
    let written = std::process::Command::new(program).arg("flags").output().unwrap().stdout;
    assert!(written == include_bytes!("../../../../docs/flags.md"), "`just docs` updates it");
}
