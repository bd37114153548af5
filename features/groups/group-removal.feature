@group-removal
Feature: Deleting the empty groups that the autoscaler created
  An account may have only so many groups. An autoscaler that creates groups must therefore delete
  them once they are empty, and must not wait for a scale-down cooldown to do it: when scale-up
  fails because the quota is used up, the cooldown never ends, and only deleting a group can help.

  Deleting a group is final, so it is never done to a group that has instances or that belongs to
  someone else, never by force, and not while a drain is under way.

  An owned group is tagged as the autoscaler tags those that it creates.

  Upstream: https://github.com/kubernetes/autoscaler/pull/5901

  @GROUP-01
  Scenario: No group is created unless that is switched on
    Given the launch template "workers"
    And the groups:
      | name    | min | nodes | busy |
      | general | 1   | 1     | 1    |
    And the workload "solver" asks for 1 pod of 12 cpu
    When the autoscaler starts
    And the workload "web" asks for 1 pod of 3 cpu
    Then the pods of "web" run
    And the autoscaler creates no group

  Rule: With group creation switched on

    Background:
      Given the launch template "workers"
      And the setting "new-group-template" is "workers"
      And the setting "new-group-types" is "m5.2xlarge,m5.4xlarge"
      And the groups:
        | name    | min | nodes | busy |
        | general | 1   | 1     | 1    |

    @GROUP-02
    Scenario: A group is created for a pod that no group fits, and deleted after it
      When the autoscaler starts
      And the workload "solver" asks for 1 pod of 12 cpu
      Then the autoscaler creates a group
      And the pods of "solver" run
      When the workload "solver" is deleted
      Then the groups that it created are deleted

    @GROUP-03
    Scenario: No group is created for a pod that an existing group fits, or that no allowed type does
      Given the workload "giant" asks for 1 pod of 64 cpu
      When the autoscaler starts
      And the workload "web" asks for 1 pod of 3 cpu
      Then the pods of "web" run
      And the autoscaler creates no group

    @GROUP-04
    Scenario: An empty group is deleted in the cooldown after a scale-up
      Given the setting "delay-after-add" is "50m"
      When the autoscaler starts
      And the workload "web" asks for 1 pod of 3 cpu
      Then the pods of "web" run
      When the groups:
        | name | kind  |
        | made | owned |
      Then group "made" is deleted

    @GROUP-05
    Scenario: A group is deleted in the cooldown that the removal of its last node began
      Given the setting "delay-after-delete" is "50m"
      And the groups:
        | name | nodes | kind  |
        | made | 1     | owned |
      When the autoscaler starts
      Then node "made-1" is removed
      And group "made" is deleted

    @GROUP-06
    Scenario: An empty group is deleted in the cooldown after a failed removal
      Given the setting "delay-after-failure" is "50m"
      And the groups:
        | name  | nodes |
        | spare | 1     |
      And the cloud will refuse every terminate call
      When the autoscaler starts
      And the terminate call arrives
      And the scan interval passes
      And the groups:
        | name | kind  |
        | made | owned |
      Then group "made" is deleted

    @GROUP-07
    Scenario: While scale-up fails on every loop, deleting an empty group frees the quota that it needs
      Given the groups:
        | name | type       | nodes | busy | kind  |
        | made | m5.2xlarge | 1     | 1    | owned |
      And the account allows 2 groups
      And the workload "solver" asks for 1 pod of 12 cpu
      When the autoscaler starts
      Then the autoscaler creates no group
      When node "made-1" becomes idle
      And someone sets the desired capacity of group "made" to 0
      Then group "made" is deleted
      And the pods of "solver" run

    @GROUP-08
    Scenario: No group is deleted during a drain
      Given the groups:
        | name  | nodes |
        | spare | 1     |
      And the workloads:
        | name | cpu  | on      |
        | db   | 500m | spare-1 |
      And the pods of "db" are slow to stop
      When the autoscaler starts
      Then node "spare-1" is being drained
      When the groups:
        | name | kind  |
        | made | owned |
      Then group "made" is not deleted
      When the pods of "db" stop promptly
      Then group "made" is deleted

    @GROUP-09
    Scenario: A group that still has an instance is not deleted, even at a desired capacity of zero
      Given the groups:
        | name  | nodes | busy | kind  |
        | made  | 1     | 1    | owned |
        | empty | 0     |      | owned |
      And someone protects node "made-1" from scale-in
      And someone sets the desired capacity of group "made" to 0
      When the autoscaler starts
      Then group "empty" is deleted
      And group "made" is not deleted

    @GROUP-10
    Scenario Outline: An empty group that is <kind> is not deleted
      Given the groups:
        | name   | kind   |
        | theirs | <kind> |
        | made   | owned  |
      When the autoscaler starts
      Then group "made" is deleted
      And group "theirs" is not deleted

      Examples:
        | kind            |
        | ordinary        |
        | unmanaged       |
        | owned-elsewhere |

    @GROUP-11
    Scenario: An instance that arrives while the deletion is in flight survives it
      Given the groups:
        | name | launches | kind  |
        | made | stall    | owned |
      And the gate will hold one delete-group call
      When the autoscaler starts
      And the delete-group call arrives
      And someone sets the desired capacity of group "made" to 1
      And 1 missing instance of group "made" launches
      And the workload "web" asks for 1 pod of 3 cpu
      And the gate releases the delete-group call
      Then the pods of "web" run
      And group "made" is not deleted
      When the workload "web" is deleted
      Then node "made-1" is removed

    @GROUP-12
    Scenario: An empty group that a pending pod needs is grown, and not deleted
      Given the groups:
        | name | type       | kind  |
        | made | m5.4xlarge | owned |
      And the workload "solver" asks for 1 pod of 12 cpu
      When the autoscaler starts
      Then group "made" grows to 1 node
      And group "made" is not deleted

    @GROUP-13
    Scenario: A second group is created for a pod that the first does not fit
      When the autoscaler starts
      And the workload "render" asks for 1 pod of 6 cpu
      Then the pods of "render" run
      When the workload "solver" asks for 1 pod of 12 cpu
      Then the pods of "solver" run
