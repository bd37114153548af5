@atomic-groups
Feature: Groups that scale only between zero and their maximum
  Some machines are of use only together, like the hosts of one training job. Their group is
  atomic: it has all its nodes or none, so it can go only when every node is unneeded at once.

  To bound its work, an autoscaler caps how many nodes it tracks as unneeded. If an atomic group
  counted against that cap, one larger than the cap could never be removed, and would run idle for
  ever. Ordinary groups are still capped, and must not use up the cap to an atomic group's cost.

  Upstream: https://github.com/kubernetes/autoscaler/pull/6477

  Background:
    Given the groups:
      | name   | min | nodes | busy |
      | system | 1   | 1     | 1    |

  @ATOM-01
  Scenario Outline: An idle atomic group of <nodes> nodes goes under a cap of <cap>
    Given the setting "unneeded-cap" is "<cap>"
    And the groups:
      | name     | max     | nodes   | kind   |
      | training | <nodes> | <nodes> | atomic |
    When the autoscaler starts
    Then group "training" goes all at once

    Examples:
      | nodes | cap |
      | 4     | 5   |
      | 5     | 5   |
      | 6     | 5   |
      | 1000  | 500 |

  @ATOM-02
  Scenario: One busy node keeps the whole group
    Given the groups:
      | name     | max | nodes | busy | kind   |
      | training | 4   | 4     | 1    | atomic |
    When the autoscaler starts
    Then group "training" keeps its nodes
    When node "training-1" becomes idle
    Then node "training-1" is removed once the unneeded time has passed
    And group "training" goes all at once

  @ATOM-03
  Scenario: A pod that fits only within the group keeps the whole group
    Given the groups:
      | name     | max | nodes | kind   |
      | training | 3   | 3     | atomic |
    And the workloads:
      | name | cpu   | on         |
      | web  | 1500m | training-1 |
    When the autoscaler starts
    Then group "training" keeps its nodes
    When node "system-1" becomes idle
    Then group "training" goes all at once
    And the pods of "web" run

  @ATOM-04
  Scenario: Ordinary groups are still capped
    Given the setting "unneeded-cap" is "3"
    And the groups:
      | name    | nodes |
      | general | 7     |
    When the autoscaler starts
    Then group "general" shrinks to 0 nodes
    And at most 3 nodes of group "general" were ever a candidate at once

  @ATOM-05
  Scenario: Ordinary nodes that fill the cap cannot crowd an atomic group out
    Given the setting "unneeded-cap" is "3"
    And the groups:
      | name     | max | nodes | kind   |
      | general  | 6   | 6     |        |
      | training | 4   | 4     | atomic |
      | web      | 6   | 6     |        |
    And group "general" has its own unneeded time of "50m"
    And group "web" has its own unneeded time of "50m"
    When the autoscaler starts
    Then node "training-1" is removed once the unneeded time has passed
    And group "training" goes all at once

  @ATOM-06
  Scenario: An atomic group does not use up the cap for ordinary nodes
    Given the setting "unneeded-cap" is "3"
    And the groups:
      | name    | max | nodes | kind   |
      | batch   | 6   | 6     | atomic |
      | general | 2   | 2     |        |
    And group "batch" has its own unneeded time of "50m"
    When the autoscaler starts
    Then node "general-1" is removed once the unneeded time has passed
    And node "general-2" is removed once the unneeded time has passed

  @ATOM-07
  Scenario: One pod takes an atomic group straight to its maximum
    Given the groups:
      | name     | type       | max | kind   |
      | training | m5.4xlarge | 4   | atomic |
    When the autoscaler starts
    And the workload "job" asks for 1 pod of 12 cpu
    Then group "training" grows to 4 nodes
    And the pods of "job" run

  @ATOM-08
  Scenario: No node of the group is ended until all of them are drained
    Given the groups:
      | name     | max | nodes | kind   |
      | training | 3   | 3     | atomic |
    And the workloads:
      | name | cpu  | on         |
      | db   | 500m | training-1 |
    And the pods of "db" are slow to stop
    When the autoscaler starts
    Then node "training-1" is being drained
    When the scan interval passes
    Then node "training-3" is still there
    When the pods of "db" stop promptly
    Then group "training" goes all at once

  @ATOM-09
  Scenario Outline: The whole group goes even if <trouble>
    Given the groups:
      | name     | max | nodes | kind   |
      | training | 50  | 50    | atomic |
    And <fault> one terminate call
    When the autoscaler starts
    Then group "training" goes all at once

    Examples:
      | trouble             | fault                           |
      | a call is throttled | the cloud will throttle         |
      | a reply is lost     | the gate will lose the reply to |
