//! What the reference does well beyond what the suite asks of every autoscaler.

use scaleproof::Verdict;

use crate::{reference, run_steps};

#[test]
fn a_node_from_before_a_change_to_its_group_is_forgotten() {
    let steps = r#"
        Given the groups:
          | name   | type       | min | nodes | busy |
          | system | m5.xlarge  | 1   | 1     | 1    |
          | pool   | m5.4xlarge | 0   | 1     |      |
        When the autoscaler starts
        And the scan interval passes
        And group "pool" has the tag "k8s.io/cluster-autoscaler/node-template/label/team" set to "shop"
        Then node "pool-1" is removed
        When the workloads:
          | name | cpu | pods | selector  |
          | web  | 12  | 1    | team=shop |
        Then the first order for group "pool" is for 1 node"#;
    assert_eq!(run_steps(&reference(1), steps).verdict, Verdict::Passed);
}

#[test]
fn spread_pods_take_the_free_nodes_of_one_zone_once_the_other_has_grown() {
    let steps = r#"
        Given the groups:
          | name | zone       | nodes | busy |
          | east | us-east-1a | 3     | 1    |
          | west | us-east-1b | 1     | 1    |
        And the setting "scale-down" is "false"
        And the workload "web" asks for 4 pods of 3 cpu, with:
          """
          spec:
            topologySpreadConstraints:
              - topologyKey: topology.kubernetes.io/zone
                maxSkew: 1
                whenUnsatisfiable: DoNotSchedule
                labelSelector: {matchLabels: {app: web}}
          """
        When the autoscaler starts
        Then the pods of "web" run
        And the cluster grows to 6 nodes"#;
    assert_eq!(run_steps(&reference(1), steps).verdict, Verdict::Passed);
}

#[test]
fn a_group_whose_node_never_became_ready_is_not_the_next_to_be_asked() {
    let steps = r#"
        Given the setting "expander" is "least-waste"
        And the groups:
          | name  | type       | nodes | busy |
          | large | m5.4xlarge |       |      |
          | small | m5.xlarge  | 1     | 1    |
        And the workload "web" asks for 1 pod of 3 cpu
        Given the setting "startup-seconds" is "60"
        And the next instance of group "small" joins unready
        When the autoscaler starts
        Then the pods of "web" run, however late
        And group "large" grows to 1 node"#;
    assert_eq!(run_steps(&reference(1), steps).verdict, Verdict::Passed);
}

#[test]
fn pods_that_wait_for_nodes_of_two_groups_cause_no_further_order() {
    let steps = r#"
        Given the groups:
          | name    | min | nodes |
          | general | 1   | 1     |
        And the workloads:
          | name | cpu   | on        |
          | full | 3500m | general-1 |
        Given the groups:
          | name | type      | max | launches |
          | lean | c5.xlarge | 1   | stall    |
        And launches in group "general" stall
        And the workloads:
          | name | cpu | selector                                   |
          | db   | 2   | node.kubernetes.io/instance-type=m5.xlarge |
        When the autoscaler starts
        Then the first order for group "general" is for 1 node
        When the workload "web" asks for 1 pod of 3 cpu
        Then the first order for group "lean" is for 1 node
        When the scan interval passes
        And launches in group "lean" succeed
        Then the pods of "web" run
        When launches in group "general" succeed
        Then the cluster grows to 3 nodes"#;
    assert_eq!(run_steps(&reference(1), steps).verdict, Verdict::Passed);
}
