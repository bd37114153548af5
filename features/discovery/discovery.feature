@discovery
Feature: Finding groups by their tags
  Most clusters do not list their groups. The autoscaler manages whichever groups carry the right
  tags, with the bounds that the cloud has for them, and must notice when any of that changes. A
  group that it wrongly takes for its own may belong to another cluster.

  Background:
    Given the setting "discovery-tags" is "autoscaled,cluster=shop"
    And the groups:
      | name   | min | nodes | busy | kind       | tags                         |
      | system | 1   | 1     | 1    | discovered | autoscaled=yes, cluster=shop |

  @DISC-01
  Scenario: A group with all the tags grows
    When the autoscaler starts
    And the workload "web" asks for 1 pod of 3 cpu
    Then the pods of "web" run

  @DISC-02
  Scenario: A group with all the tags shrinks to the minimum that the cloud has
    Given the groups:
      | name    | min | nodes | kind       | tags                         |
      | general | 1   | 3     | discovered | autoscaled=yes, cluster=shop |
    When the autoscaler starts
    Then group "general" shrinks to 1 node

  @DISC-03
  Scenario Outline: A group that <differs> is left alone
    Given the groups:
      | name    | nodes | kind       | tags                         |
      | general | 1     | discovered | autoscaled=any, cluster=shop |
      | theirs  | 1     | unmanaged  | <tags>                       |
    When the autoscaler starts
    Then node "general-1" is removed
    And node "theirs-1" is kept

    Examples:
      | differs                     | tags                         |
      | lacks one tag               | cluster=shop                 |
      | has another value for a tag | autoscaled=yes, cluster=bank |

  @DISC-04
  Scenario: A group grows only to the maximum that the cloud has
    Given someone sets the bounds of group "system" to 1 and 2
    And the workload "web" asks for 3 pods of 3 cpu
    When the autoscaler starts
    Then group "system" grows to 2 nodes

  @DISC-05
  Scenario: A group that appears later is used
    Given the workload "solver" asks for 1 pod of 12 cpu
    When the autoscaler starts
    And the groups:
      | name  | type       | kind       | tags                         |
      | large | m5.4xlarge | discovered | autoscaled=yes, cluster=shop |
    Then the pods of "solver" run

  @DISC-06
  Scenario: A maximum that is raised later is used
    Given someone sets the bounds of group "system" to 1 and 1
    And the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    Then no group grows
    When someone sets the bounds of group "system" to 1 and 2
    Then the pods of "web" run

  @DISC-07
  Scenario: A minimum that is lowered later lets nodes go
    Given the groups:
      | name    | min | nodes | kind       | tags                         |
      | general | 2   | 2     | discovered | autoscaled=yes, cluster=shop |
    When the autoscaler starts
    Then group "general" keeps its nodes
    When someone sets the bounds of group "general" to 1 and 2
    Then group "general" shrinks to 1 node

  @DISC-08
  Scenario: A group that is deleted does not stop the others from scaling
    Given the groups:
      | name | kind       | tags                         |
      | old  | discovered | autoscaled=yes, cluster=shop |
    When the autoscaler starts
    And someone deletes group "old"
    And the autoscaler has had time to see the cloud
    And the workload "web" asks for 1 pod of 3 cpu
    Then the pods of "web" run

  @DISC-09
  Scenario: A group on the second page of the cloud's answer is found
    Given the groups:
      | name   | type       | copies | kind       | tags                         |
      | filler | c5.large   | 104    | discovered | autoscaled=yes, cluster=shop |
      | zebra  | m5.4xlarge |        | discovered | autoscaled=yes, cluster=shop |
    And the workload "solver" asks for 1 pod of 12 cpu
    When the autoscaler starts
    Then the pods of "solver" run

  @DISC-10
  Scenario: A new group is not taken for a deleted one of the same name
    Given the groups:
      | name | type       | nodes | taints             | kind       | tags                         |
      | pool | m5.4xlarge | 1     | old=yes:NoSchedule | discovered | autoscaled=yes, cluster=shop |
    When the autoscaler starts
    Then node "pool-1" is removed
    When someone deletes group "pool"
    And the autoscaler has had time to see the cloud
    And the groups:
      | name | type       | kind       | tags                         |
      | pool | m5.4xlarge | discovered | autoscaled=yes, cluster=shop |
    And the autoscaler has had time to see the cloud
    And the workload "solver" asks for 1 pod of 12 cpu
    Then the pods of "solver" run
