@actuation-snapshot
Feature: A group keeps its minimum while deletions finish in the background
  To decide whether one more node may go, an autoscaler takes the group's size and subtracts the
  deletions that are still in flight. If a deletion finishes between those two readings, it shows
  in neither: the size is from before it, and the count from after. One node too many is then
  drained, and its pods are evicted although the cloud will refuse to end it.

  Counting a deletion twice is harmless, as long as the next removal only comes late.

  Upstream: https://github.com/kubernetes/autoscaler/pull/5562

  @SNAP-01
  Scenario Outline: A deletion finishes while the size is being read, with <nodes> idle nodes over a minimum of <min>
    Given the groups:
      | name    | min   | nodes   |
      | general | <min> | <nodes> |
    And the gate will hold every terminate call
    When the autoscaler starts
    And the terminate call arrives
    And the gate will hold the reply to one describe-groups call
    And the describe-groups call arrives, if it ever does
    And the gate releases the terminate calls
    And the gate releases the describe-groups call
    Then group "general" shrinks to <min> nodes

    Examples:
      | nodes | min |
      | 2     | 1   |
      | 3     | 2   |
      | 5     | 3   |

  @SNAP-02
  Scenario: The same race evicts no pod from a node that has to stay
    Given the groups:
      | name    | min | nodes |
      | general | 2   | 3     |
    And the workloads:
      | name | cpu  | on                              |
      | web  | 500m | general-1, general-2, general-3 |
    And the gate will hold every terminate call
    When the autoscaler starts
    And the terminate call arrives
    And the gate will hold the reply to one describe-groups call
    And the describe-groups call arrives, if it ever does
    And the gate releases the terminate calls
    And the gate releases the describe-groups call
    Then group "general" shrinks to 2 nodes
    And the pods of "web" run

  # https://github.com/kubernetes/autoscaler/pull/5502
  @SNAP-03
  Scenario: Of four nodes that ripen together over a minimum of two, only two are marked
    Given the groups:
      | name    | min | nodes |
      | general | 2   | 4     |
    And the gate will hold the reply to one terminate call
    When the autoscaler starts
    And the terminate call arrives
    And the unneeded time passes
    And the gate releases the terminate call
    Then group "general" shrinks to 2 nodes

  @SNAP-04
  Scenario: A slow drain counts against the minimum when another node ripens
    Given the groups:
      | name    | min | nodes | busy |
      | general | 2   | 3     | 2    |
    And the workloads:
      | name | cpu  | on        |
      | db   | 500m | general-3 |
    And the pods of "db" are slow to stop
    When the autoscaler starts
    Then node "general-3" is being drained
    When node "general-2" becomes idle
    Then node "general-2" is kept
    When the pods of "db" stop promptly
    Then group "general" shrinks to 2 nodes

  @SNAP-05
  Scenario: With slow terminates, a group still ends at its minimum
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 3     | 2    |
    And the gate will hold the reply to every terminate call
    When the autoscaler starts
    And the terminate call arrives
    And node "general-2" becomes idle
    And node "general-1" becomes idle
    And the unneeded time passes
    And the gate releases the terminate calls
    Then group "general" shrinks to 1 node

  @SNAP-06
  Scenario: A deletion in flight in one group does not count against another
    Given the groups:
      | name   | min | nodes | busy |
      | first  | 1   | 2     | 1    |
      | second | 1   | 2     | 2    |
    And the workloads:
      | name | cpu  | on      |
      | db   | 500m | first-2 |
    And the pods of "db" are slow to stop
    When the autoscaler starts
    Then node "first-2" is being drained
    When node "second-2" becomes idle
    Then node "second-2" is removed

  @SNAP-07
  Scenario: A deletion that the cloud refused is no longer in flight
    Given the groups:
      | name    | min | nodes |
      | general | 2   | 3     |
    And the cloud will refuse one terminate call
    When the autoscaler starts
    And the terminate call arrives
    Then group "general" shrinks to 2 nodes

  @SNAP-08
  Scenario: A deletion whose reply was lost has still happened
    Given the groups:
      | name    | min | nodes |
      | general | 2   | 3     |
    And the gate will lose the reply to one terminate call
    When the autoscaler starts
    And the terminate call arrives
    Then group "general" shrinks to 2 nodes
