@expanders
Feature: Choosing among groups
  When several groups could run the pending pods, the expander decides which one grows. It is how
  operators express cost: waste little, add few nodes, or try Spot before On-Demand.

  The pending pods ask for 3 cpu each. A small node takes one of them, and a large one five.

  Background:
    Given the groups:
      | name   | type       | min | max | nodes | busy |
      | system | m5.large   | 1   | 1   | 1     | 1    |
      | large  | m5.4xlarge | 0   | 10  |       |      |
      | small  | m5.xlarge  | 0   | 3   |       |      |

  @EXP-01
  Scenario: least-waste takes a small node for a single pod
    Given the setting "expander" is "least-waste"
    And the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    Then group "small" grows to 1 node
    And group "large" does not grow

  @EXP-02
  Scenario: least-waste takes a large node that the pods fill
    Given the setting "expander" is "least-waste"
    And the workload "web" asks for 5 pods of 3 cpu
    When the autoscaler starts
    Then group "large" grows to 1 node
    And group "small" does not grow

  @EXP-03
  Scenario: least-waste counts idle memory as well as idle cpu
    Given the setting "expander" is "least-waste"
    And the groups:
      | name  | type      |
      | tight | c5.xlarge |
    And the workloads:
      | name | cpu | memory |
      | web  | 3   | 6Gi    |
    When the autoscaler starts
    Then group "tight" grows to 1 node
    And group "small" does not grow

  @EXP-04
  Scenario: most-pods takes the group that can run the most
    Given the setting "expander" is "most-pods"
    And the workload "solver" asks for 1 pod of 5 cpu
    And the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    Then group "large" grows to 1 node
    And group "small" does not grow

  @EXP-05
  Scenario: least-nodes takes one large node over two small ones
    Given the setting "expander" is "least-nodes"
    And the workload "web" asks for 2 pods of 3 cpu
    When the autoscaler starts
    Then group "large" grows to 1 node
    And group "small" does not grow

  @EXP-06
  Scenario: random takes one group, and not both
    Given the setting "expander" is "random"
    And the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    Then the cluster grows to 2 nodes

  @EXP-07
  Scenario: The second expander of a chain breaks the ties of the first
    Given the setting "expander" is "most-pods,least-waste"
    And the workload "web" asks for 2 pods of 3 cpu
    When the autoscaler starts
    Then group "small" grows to 2 nodes
    And group "large" does not grow
