@core
Feature: Disruption budgets
  A budget is a service's promise of how many replicas stay up. An autoscaler must keep it across
  nodes and over time, and must not let one tight budget stop it from removing other nodes.

  The first node is busy, and has room for every small pod here.

  Background:
    Given the groups:
      | name    | nodes | busy |
      | general | 3     | 1    |

  @PDB-01
  Scenario: A budget with room to spare lets a node go
    Given the workloads:
      | name | cpu  | on                   |
      | db   | 200m | general-1, general-2 |
    And a disruption budget keeps 1 pod of "db" available
    When the autoscaler starts
    Then node "general-2" is removed
    And the pods of "db" run

  @PDB-02
  Scenario: With one disruption allowed, two nodes go one after the other
    Given the workloads:
      | name | cpu  | on                   |
      | db   | 200m | general-2, general-3 |
    And a disruption budget keeps 1 pod of "db" available
    When the autoscaler starts
    Then group "general" shrinks to 1 node
    And the pods of "db" run

  @PDB-03
  Scenario: A node with more of the pods than may go at once is drained a pod at a time
    Given the workloads:
      | name | pods | cpu  | on        |
      | db   | 2    | 200m | general-2 |
    And a disruption budget keeps 1 pod of "db" available
    When the autoscaler starts
    Then node "general-2" is removed
    And the pods of "db" run

  @PDB-04
  Scenario: A budget on other pods keeps no node
    Given the workloads:
      | name | cpu  | on        |
      | db   | 200m | general-1 |
      | web  | 200m | general-2 |
    And a disruption budget keeps 1 pod of "db" available
    When the autoscaler starts
    Then node "general-2" is removed

  @PDB-05
  Scenario: A budget in another namespace keeps no node
    Given the workloads:
      | name | cpu  | on        |
      | db   | 200m | general-2 |
    And the objects:
      """
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {namespace: kube-system, name: db}
      spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}
      """
    When the autoscaler starts
    Then node "general-2" is removed

  @PDB-06
  Scenario Outline: A budget of <rule> keeps the node
    Given the workloads:
      | name | cpu  | on                   |
      | db   | 200m | general-1, general-2 |
    And the objects:
      """
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: db}
      spec: {<rule>, selector: {matchLabels: {app: db}}}
      """
    When the autoscaler starts
    Then node "general-2" is kept
    When the workload "db" is deleted
    Then node "general-2" is removed

    Examples:
      | rule              |
      | maxUnavailable: 0 |
      | minAvailable: 51% |

  @PDB-07
  Scenario: A replica that is down uses up the budget
    Given the workloads:
      | name | cpu  | on        |
      | db   | 200m | general-2 |
    And the objects:
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: db-spare, labels: {app: db}}
      spec: {nodeSelector: {disk: ssd}, containers: [{name: main, image: db}]}
      """
    And a disruption budget keeps 1 pod of "db" available
    When the autoscaler starts
    Then node "general-2" is kept
    When node "general-1" has the label "disk" set to "ssd"
    Then node "general-2" is removed

  @PDB-08
  Scenario: A budget that tightens while the eviction is on its way keeps the node
    Given the workloads:
      | name | cpu  | on        |
      | db   | 200m | general-2 |
    And the gate will hold every evict call
    When the autoscaler starts
    And the evict call arrives
    And a disruption budget keeps 1 pod of "db" available
    And the gate releases the evict calls
    Then node "general-2" is kept
    When a disruption budget keeps 0 pods of "db" available
    Then node "general-2" is removed

  @PDB-09
  Scenario: A pod under two budgets, which Kubernetes will not evict, is not deleted instead
    Given the workloads:
      | name | cpu  | on        |
      | db   | 200m | general-2 |
    And a disruption budget keeps 0 pods of "db" available
    And the objects:
      """
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: second}
      spec: {minAvailable: 0, selector: {matchLabels: {app: db}}}
      """
    When the autoscaler starts
    Then node "general-2" is kept
    When the workload "db" is deleted
    Then node "general-2" is removed

  @PDB-10
  Scenario: One pod's spent budget spares the other pods on its node
    Given the workloads:
      | name | cpu  | on        |
      | db   | 200m | general-2 |
      | web  | 200m | general-2 |
    And a disruption budget keeps 1 pod of "db" available
    When the autoscaler starts
    Then node "general-3" is removed
    And node "general-2" is kept
    And no pod of "web" has been evicted
