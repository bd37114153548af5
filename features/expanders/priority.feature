@expanders
Feature: The priority expander
  A ConfigMap ranks groups by patterns on their names. Operators edit it while the autoscaler runs,
  and a mistake in it must not stop scaling.

  Left to least-waste, the one pending pod would get a small node.

  Background:
    Given the setting "expander" is "priority,least-waste"
    And the groups:
      | name       | type       | min | max | nodes | busy |
      | system     | m5.large   | 1   | 1   | 1     | 1    |
      | large-spot | m5.4xlarge | 0   | 1   |       |      |
      | medium     | m5.2xlarge | 0   | 10  |       |      |
      | small      | m5.xlarge  | 0   | 10  |       |      |

  @PRIO-01
  Scenario Outline: With <case>, group <winner> grows
    Given the objects:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-priority-expander}
      data: {priorities: "<priorities>"}
      """
    And the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    Then group "<winner>" grows to 1 node
    And the cluster grows to 2 nodes

    Examples:
      | case                           | priorities                  | winner     |
      | the highest rank               | {10: [small], 50: [medium]} | medium     |
      | a pattern for part of its name | {10: ['.*'], 50: [spot]}    | large-spot |
      | a tie for the next expander    | {10: [spot, medium]}        | medium     |
      | no group matched               | {10: [gpu]}                 | small      |
      | a map that cannot be read      | [oops                       | small      |

  @PRIO-02
  Scenario: Without the ConfigMap, scaling goes on
    Given the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    Then group "small" grows to 1 node

  @PRIO-03
  Scenario: When the favourite is full, the next rank takes the rest
    Given the objects:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-priority-expander}
      data: {priorities: "{50: [spot], 20: [medium], 10: [small]}"}
      """
    And the workload "web" asks for 6 pods of 3 cpu
    When the autoscaler starts
    Then group "large-spot" grows to 1 node
    And group "medium" grows to 1 node

  @PRIO-04
  Scenario: An edit applies without a restart
    When the autoscaler starts
    And the objects:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-priority-expander}
      data: {priorities: "{10: [medium]}"}
      """
    And the scan interval passes
    And the workload "web" asks for 1 pod of 3 cpu
    Then group "medium" grows to 1 node
