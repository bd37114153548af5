@removal-criteria
Feature: When an unneeded node may be removed
  Load comes and goes, and a node that is idle for a moment may be needed the next. So a node goes
  only once it has been unneeded, without a break, for a set time, and only if its owner has not
  opted out and enough of its group and of the cluster would remain. Removing it early causes
  churn and cold starts; never removing it wastes money.

  Nodes have 4 cpu and 16 GiB. The unneeded time is 10 minutes and the unready time 20.

  Upstream: https://github.com/kubernetes/autoscaler/pull/5147

  @CRIT-01
  Scenario: A node goes once the unneeded time has passed
    Given the groups:
      | name    | nodes | busy |
      | general | 2     | 2    |
    When the autoscaler starts
    And node "general-2" becomes idle
    Then node "general-2" is removed once the unneeded time has passed

  @CRIT-02
  Scenario Outline: An unready node goes by the unready time, when that is <unready>
    Given the setting "unneeded-time" is "<unneeded>"
    And the setting "unready-time" is "<unready>"
    And the groups:
      | name    | nodes | busy |
      | general | 3     | 2    |
    And node "general-3" is unready
    When the autoscaler starts
    Then node "general-3" is removed once the unready time has passed

    Examples:
      | unneeded | unready |
      | 5m       | 20m     |
      | 40m      | 5m      |

  @CRIT-03
  Scenario: The clock starts again when the node is needed in between
    Given the groups:
      | name    | nodes | busy |
      | general | 2     | 2    |
    When the autoscaler starts
    And node "general-2" becomes idle
    And 50% of the unneeded time passes
    And node "general-2" becomes busy
    And 20% of the unneeded time passes
    And node "general-2" becomes idle
    Then node "general-2" is removed once the unneeded time has passed

  @CRIT-04
  Scenario: Each node has a clock of its own
    Given the groups:
      | name    | nodes | busy |
      | general | 3     | 3    |
    When the autoscaler starts
    And node "general-3" becomes idle
    And 50% of the unneeded time passes
    And node "general-2" becomes idle
    Then node "general-3" is removed once the unneeded time has passed
    And node "general-2" is removed once the unneeded time has passed

  @CRIT-05 @annotations
  Scenario: A node that opts out stays until it no longer does
    Given the groups:
      | name    | nodes | busy |
      | general | 3     | 1    |
    And node "general-2" has the annotation "cluster-autoscaler.kubernetes.io/scale-down-disabled" set to "true"
    And node "general-3" has the annotation "cluster-autoscaler.kubernetes.io/scale-down-disabled" set to "false"
    When the autoscaler starts
    Then node "general-3" is removed
    And node "general-2" is kept
    When node "general-2" loses the annotation "cluster-autoscaler.kubernetes.io/scale-down-disabled"
    Then node "general-2" is removed

  @CRIT-06 @annotations
  Scenario: A node can opt out while its clock is running
    Given the groups:
      | name    | nodes | busy |
      | general | 3     | 3    |
    When the autoscaler starts
    And node "general-2" becomes idle
    And node "general-3" becomes idle
    And 50% of the unneeded time passes
    And node "general-2" has the annotation "cluster-autoscaler.kubernetes.io/scale-down-disabled" set to "true"
    Then node "general-3" is removed
    And node "general-2" is kept

  @CRIT-07
  Scenario Outline: A group's own unneeded time of <own> replaces the general <general>
    Given the setting "unneeded-time" is "<general>"
    And the groups:
      | name    | nodes | busy |
      | general | 1     | 1    |
      | special | 2     | 2    |
    And group "special" has its own unneeded time of "<own>"
    When the autoscaler starts
    And node "special-2" becomes idle
    Then node "special-2" is removed once the unneeded time has passed

    Examples:
      | general | own |
      | 5m      | 20m |
      | 40m     | 5m  |

  @CRIT-08
  Scenario: A group's own unready time replaces the general one
    Given the groups:
      | name    | nodes | busy |
      | general | 3     | 2    |
    And group "general" has its own unready time of "5m"
    And node "general-3" is unready
    When the autoscaler starts
    Then node "general-3" is removed once the unready time has passed

  @CRIT-09
  Scenario: Each group keeps its minimum when all their nodes ripen in one pass
    Given the groups:
      | name   | min | nodes |
      | first  | 3   | 4     |
      | second | 1   | 4     |
    When the autoscaler starts
    Then group "first" shrinks to 3 nodes
    And group "second" shrinks to 1 node

  @CRIT-10
  Scenario Outline: Of four nodes that ripen in one pass, <left> stay for a <setting> of <value>
    Given the setting "<setting>" is "<value>"
    And the groups:
      | name    | nodes |
      | general | 4     |
    When the autoscaler starts
    Then group "general" shrinks to <left> nodes

    Examples:
      | setting            | value | left |
      | minimum-cores      | 8     | 2    |
      | minimum-cores      | 9     | 3    |
      | minimum-memory-gib | 32    | 2    |
      | minimum-memory-gib | 33    | 3    |

  @CRIT-11 @annotations
  Scenario: A pod that is not safe to evict keeps its node until it is gone
    Given the groups:
      | name    | nodes | busy |
      | general | 3     | 1    |
    And the workloads:
      | name | cpu  | on        | safe to evict |
      | job  | 500m | general-2 | false         |
    When the autoscaler starts
    Then node "general-3" is removed
    And node "general-2" is kept
    When the workload "job" is deleted
    Then node "general-2" is removed once the unneeded time has passed
