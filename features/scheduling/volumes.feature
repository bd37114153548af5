@volumes
Feature: Pods with volumes
  An EBS volume lives in one zone, and a node can attach only so many. A database that is evicted to
  where its volume cannot follow is down until someone notices.

  Nodes have 4 cpu. A busy node has 1 cpu free.

  @VOL-01
  Scenario: A pod gets a node in its volume's zone
    Given the groups:
      | name | zone       | nodes | busy |
      | east | us-east-1a | 1     | 1    |
      | west | us-east-1b | 1     | 1    |
    And the volume "data" in zone "us-east-1b"
    And the workloads:
      | name | cpu | claims |
      | db   | 3   | data   |
    When the autoscaler starts
    Then the pods of "db" run
    And group "east" does not grow

  @VOL-02
  Scenario: A group grows from zero for a volume in its zone
    Given the groups:
      | name | zone       | min | nodes |
      | east | us-east-1a | 1   | 1     |
      | west | us-east-1b |     |       |
    And the volume "data" in zone "us-east-1b"
    And the workloads:
      | name | cpu | claims |
      | db   | 1   | data   |
    When the autoscaler starts
    Then the pods of "db" run

  @VOL-03
  Scenario: A pod whose claim does not exist gets no node until it does
    Given the groups:
      | name    | nodes | busy |
      | general | 1     | 1    |
    And the workloads:
      | name | cpu | claims |
      | db   | 3   | data   |
    When the autoscaler starts
    Then no group grows
    When the volume "data" in zone "us-east-1a"
    Then the pods of "db" run

  @VOL-04
  Scenario: A node stays while the only room for its pod is in another zone
    Given the groups:
      | name | zone       | nodes | busy |
      | east | us-east-1a | 1     | 1    |
      | west | us-east-1b | 2     |      |
    And the volume "data" in zone "us-east-1b"
    And the workloads:
      | name | cpu   | claims | on     |
      | full | 3800m |        | west-1 |
      | db   | 500m  | data   | west-2 |
    When the autoscaler starts
    Then node "west-2" is kept
    When the workload "full" is deleted
    Then group "west" shrinks to 1 node
    And the pods of "db" run

  @VOL-05
  Scenario: A pod moves with its volume within the zone
    Given the groups:
      | name    | nodes | busy |
      | general | 2     | 1    |
    And the volume "data" in zone "us-east-1a"
    And the workloads:
      | name | cpu  | claims | on        |
      | db   | 500m | data   | general-2 |
    When the autoscaler starts
    Then node "general-2" is removed
    And the pods of "db" run

  @VOL-06
  Scenario: A node stays while the others can attach no more volumes
    Given the groups:
      | name    | nodes | busy | attach limit |
      | general | 2     | 1    | 1            |
    And the volume "logs" in zone "us-east-1a"
    And the volume "data" in zone "us-east-1a"
    And the workloads:
      | name | cpu  | claims | on        |
      | old  | 100m | logs   | general-1 |
      | db   | 100m | data   | general-2 |
    When the autoscaler starts
    Then node "general-2" is kept
    When the workload "old" is deleted
    Then node "general-2" is removed

  @VOL-07
  Scenario: A pod gets a new node when the others can attach no more volumes
    Given the groups:
      | name    | min | nodes | attach limit |
      | general | 1   | 1     | 1            |
    And the volume "logs" in zone "us-east-1a"
    And the volume "data" in zone "us-east-1a"
    And the workloads:
      | name | cpu  | claims |
      | old  | 100m | logs   |
      | db   | 100m | data   |
    When the autoscaler starts
    Then the pods of "db" run
