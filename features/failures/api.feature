Feature: Cloud calls that fail
  AWS throttles, refuses and drops calls as a matter of course, and a reply that is lost says nothing
  of whether the call took effect. None of that may end the autoscaler or leave pods waiting.

  Background:
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 1     | 1    |

  @API-01 @core
  Scenario: A throttled scale-up goes through in the end
    Given the cloud will throttle one increase call
    And the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    Then the pods of "web" run, however late

  @API-02 @core
  Scenario: A scale-up whose reply is lost is not made twice
    Given the gate will lose the reply to one increase call
    And the workload "web" asks for 2 pods of 3 cpu
    When the autoscaler starts
    Then group "general" grows to 3 nodes

  @API-03 @core
  Scenario: A scale-up whose reply is slow is not made twice
    Given the gate will hold the reply to one increase call
    And launches in group "general" stall
    And the workload "web" asks for 2 pods of 3 cpu
    When the autoscaler starts
    And the increase call arrives
    And the scan interval passes
    And the gate releases the increase call
    And launches in group "general" succeed
    Then group "general" grows to 3 nodes

  @API-04 @core
  Scenario: A scale-up that is slow to arrive is not made twice
    Given the gate will hold one increase call
    And the workload "web" asks for 2 pods of 3 cpu
    When the autoscaler starts
    And the increase call arrives
    And the scan interval passes
    And the gate releases the increase call
    Then group "general" grows to 3 nodes

  @API-05 @core
  Scenario: Scaling resumes after a spell in which every describe is throttled
    When the autoscaler starts
    And the cloud will throttle every describe-groups call
    And the describe-groups call arrives
    And the scan interval passes
    And the gate releases the describe-groups calls
    And the workload "web" asks for 1 pod of 3 cpu
    Then the pods of "web" run

  @API-06 @core
  Scenario: A throttled terminate goes through in the end
    Given the groups:
      | name  | nodes |
      | spare | 1     |
    And the cloud will throttle one terminate call
    When the autoscaler starts
    Then node "spare-1" is removed

  @API-07 @core
  Scenario: A terminate whose reply is lost costs no second node
    Given the groups:
      | name  | nodes | busy |
      | spare | 2     | 1    |
    And the gate will lose the reply to one terminate call
    When the autoscaler starts
    Then node "spare-2" is removed
    And node "spare-1" is kept

  @API-08 @placeholders
  Scenario: Without leave to read activities, placeholders are given up after the provision time
    Given the groups:
      | name  | type       | desired | launches |
      | short | m5.4xlarge | 2       | fail     |
    And the cloud will deny every describe-activities call
    When the autoscaler starts
    Then the desired capacity of group "short" comes to 0

  @API-09 @core
  Scenario: A scale-up that is slow to arrive is not made again in another group
    Given the groups:
      | name  |
      | other |
    And the gate will hold one increase call
    And the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    And the increase call arrives
    And the scan interval passes
    And the gate releases the increase call
    Then the cluster grows to 2 nodes

  @API-10 @core
  Scenario: A pod that arrives as the watches break still gets a node
    When the autoscaler starts
    And the watches fall behind
    And the workload "web" asks for 1 pod of 3 cpu
    And the API server drops its watches
    And the scan interval passes
    And the watches catch up
    Then the pods of "web" run

  @API-11 @placeholders
  Scenario: Once the faults are over, a group comes to rest
    Given the groups:
      | name  | desired | nodes | busy | launches |
      | short | 4       | 3     | 1    | fail     |
    When the autoscaler starts
    And the API server drops its watches
    Then the capacity that group "short" cannot get is given up
    And the idle nodes of group "short" go
