@core
Feature: Adding nodes
  A pod that the scheduler cannot place waits until someone adds a node. An autoscaler that
  misses it causes an outage, and one that orders past a group's maximum causes a bill.

  Nodes have 4 cpu unless a type is given. A busy node runs a pod that takes 75% of its cpu.

  @UP-01
  Scenario: Pending pods get nodes
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 1     | 1    |
    When the autoscaler starts
    And the workload "web" asks for 3 pods of 3 cpu
    Then the pods of "web" run

  @UP-02
  Scenario: Pods that were pending before the autoscaler started get nodes
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 1     | 1    |
    And the workload "web" asks for 4 pods of 1500m cpu
    When the autoscaler starts
    Then the pods of "web" run

  @UP-03
  Scenario: A group grows from zero when only its nodes are large enough
    Given the groups:
      | name    | type       | min | nodes | busy |
      | general | m5.xlarge  | 1   | 1     | 1    |
      | large   | m5.4xlarge | 0   | 0     |      |
    When the autoscaler starts
    And the workload "solver" asks for 1 pod of 12 cpu
    Then the pods of "solver" run

  @UP-04
  Scenario: A group grows to its maximum and no further
    Given the groups:
      | name    | min | max | nodes | busy |
      | general | 1   | 3   | 1     | 1    |
    When the autoscaler starts
    And the workload "web" asks for 5 pods of 3 cpu
    Then group "general" grows to 3 nodes

  @UP-05
  Scenario: A pod that no group can run does not hold up the others
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 1     | 1    |
    And the workload "giant" asks for 1 pod of 64 cpu
    When the autoscaler starts
    And the workload "web" asks for 1 pod of 3 cpu
    Then the pods of "web" run

  @UP-06
  Scenario: A group that grew shrinks again when the work is done
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 1     | 1    |
    When the autoscaler starts
    And the workload "batch" asks for 2 pods of 3 cpu
    Then the pods of "batch" run
    When the workload "batch" is deleted
    Then group "general" shrinks to 1 node

  # https://github.com/kubernetes/autoscaler/issues/8045
  @UP-07
  Scenario: A node from another provider does not stop scaling
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 1     | 1    |
    And a node "on-premises" outside any group, with the provider id "eks-hybrid:///us-east-1/shop/mi-0123"
    And node "on-premises" becomes busy
    When the autoscaler starts
    And the workload "web" asks for 1 pod of 3 cpu
    Then the pods of "web" run
