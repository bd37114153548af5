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
