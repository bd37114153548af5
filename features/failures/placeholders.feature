@placeholders
Feature: Capacity that the cloud cannot deliver
  When a zone runs out of machines, a group's desired capacity stays above its real instances. The
  difference is placeholders: nodes that the autoscaler expects and that will not come. Waiting
  for them must not stop other groups from growing.

  Giving them up means lowering the desired capacity, and that is dangerous. If an instance
  launches meanwhile, the group has one too many, and the cloud ends the oldest, with no regard
  for the pods on it.

  Upstream: https://github.com/kubernetes/autoscaler/pull/6866

  # Where the minimum is above the real instances: https://github.com/kubernetes/autoscaler/issues/6128
  @PLACE-01
  Scenario Outline: <case>, another group still grows
    Given the groups:
      | name  | type       | min   | desired   | nodes  | busy   | launches |
      | short | m5.xlarge  | <min> | <desired> | <real> | <real> | fail     |
      | large | m5.4xlarge | 0     | 0         | 0      |        |          |
    When the autoscaler starts
    # Of a group that it discovers, an autoscaler may act on failed launches only two looks later.
    And the autoscaler has had time to see the cloud
    And the autoscaler has had time to see the cloud
    And the provision time passes
    And the workload "solver" asks for 1 pod of 12 cpu
    Then the pods of "solver" run
    And the desired capacity of group "short" comes to <finally>
    And group "short" keeps its nodes

    Examples:
      | case                              | min | desired | real | finally |
      | With 6 of 10 instances missing    | 1   | 10      | 4    | 4       |
      | With a single instance missing    | 1   | 5       | 4    | 4       |
      | With just the minimum delivered   | 4   | 10      | 4    | 4       |
      | With a group stuck at its minimum | 3   | 3       | 2    | 3       |

  @PLACE-02
  Scenario: A group that got no instance at all goes back to zero
    Given the groups:
      | name    | min | desired | nodes | busy | launches |
      | general | 1   | 1       | 1     | 1    |          |
      | short   | 0   | 3       | 0     |      | fail     |
    When the autoscaler starts
    Then the desired capacity of group "short" comes to 0

  @PLACE-03
  Scenario: A pod that waits for a placeholder gets a node from another group
    Given the groups:
      | name  | type       | min | desired | nodes | busy | launches |
      | short | m5.xlarge  | 1   | 2       | 1     | 1    | fail     |
      | large | m5.4xlarge | 0   | 0       | 0     |      |          |
    And the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    Then the pods of "web" run, however late
    And node "short-1" is still there

  @PLACE-04
  Scenario: A launch that is only slow is not given up
    Given the groups:
      | name    | min | nodes | busy | launches |
      | general | 1   | 1     | 1    | stall    |
    When the autoscaler starts
    And the workload "web" asks for 1 pod of 3 cpu
    And 50% of the provision time passes
    Then the autoscaler has not lowered the desired capacity of group "general"
    When launches in group "general" succeed
    Then the pods of "web" run

  # https://github.com/kubernetes/autoscaler/issues/5829
  @PLACE-05
  Scenario: Instances that arrive after the autoscaler's last look are not given up
    Given the groups:
      | name  | min | desired | nodes | busy | launches |
      | short | 1   | 4       | 1     | 1    | fail     |
    And the gate will hold the reply to one describe-activities call
    When the autoscaler starts
    And the describe-activities call arrives, if it ever does
    And 2 missing instances of group "short" launch
    And the gate releases the describe-activities call
    Then the desired capacity of group "short" comes to 3
    And the cloud has to end no instance

  # The late instance takes no pod before the call lands, so the cloud may end that one.
  # https://github.com/kubernetes/autoscaler/issues/10147
  @PLACE-06
  Scenario: An instance that launches while the decrease is in flight costs no busy node
    Given the groups:
      | name  | type       | min | desired | nodes | busy | launches |
      | short | m5.xlarge  | 1   | 5       | 2     | 2    | fail     |
      | large | m5.4xlarge | 0   | 0       | 0     |      |          |
    And the gate will hold one decrease call
    When the autoscaler starts
    And the decrease call arrives, if it ever does
    And 1 missing instance of group "short" launches
    And the gate releases the decrease call
    And the workload "solver" asks for 1 pod of 12 cpu
    Then the pods of "solver" run
    And node "short-1" is kept
    And node "short-2" is still there

  @PLACE-07
  Scenario: Without leave to protect instances, a launch during a decrease still costs no busy node
    Given the groups:
      | name  | type       | min | desired | nodes | busy | launches |
      | short | m5.xlarge  | 1   | 5       | 2     | 2    | fail     |
      | large | m5.4xlarge | 0   | 0       | 0     |      |          |
    And the cloud will deny every protect call
    And the gate will hold one decrease call
    When the autoscaler starts
    And the decrease call arrives, if it ever does
    And 1 missing instance of group "short" launches
    And the gate releases the decrease call
    And the workload "solver" asks for 1 pod of 12 cpu
    Then the pods of "solver" run
    And node "short-1" is kept

  @PLACE-08
  Scenario: Afterwards, only the protection that someone else had set remains
    Given the groups:
      | name  | min | desired | nodes | busy | launches |
      | short | 1   | 5       | 3     | 3    | fail     |
    And someone protects node "short-2" from scale-in
    When the autoscaler starts
    Then the desired capacity of group "short" comes to 3
    And in the end the nodes protected from scale-in are "short-2"

  @PLACE-09
  Scenario: The same holds after a crash in the middle of the decrease
    Given the groups:
      | name  | min | desired | nodes | busy | launches |
      | short | 1   | 5       | 3     | 3    | fail     |
    And someone protects node "short-2" from scale-in
    And the gate will hold the reply to one decrease call
    When the autoscaler starts
    And the decrease call arrives
    And the autoscaler crashes and starts again
    Then the desired capacity of group "short" comes to 3
    And in the end the nodes protected from scale-in are "short-2"

  @PLACE-10
  Scenario: A decrease that lands after a crash still costs no busy node
    Given the groups:
      | name  | type       | min | desired | nodes | busy | launches |
      | short | m5.xlarge  | 1   | 5       | 2     | 2    | fail     |
      | large | m5.4xlarge | 0   | 0       | 0     |      |          |
    And the gate will hold every decrease call
    When the autoscaler starts
    And the decrease call arrives, if it ever does
    And 3 missing instances of group "short" launch
    And the autoscaler crashes and starts again
    And the scan interval passes
    And the gate releases the decrease calls
    And the workload "solver" asks for 1 pod of 12 cpu
    Then the pods of "solver" run
    And node "short-1" is kept

  @PLACE-11
  Scenario: Instances that have not come do not stand in for the minimum
    Given the groups:
      | name  | min | desired | nodes | launches |
      | short | 1   | 3       | 1     | stall    |
      | spare | 0   | 1       | 1     |          |
    When the autoscaler starts
    Then node "spare-1" is removed
    And node "short-1" is kept

  # After a failed launch the cloud is slow to look again, and the late instance has time to take the pod.
  @PLACE-12
  Scenario Outline: An instance that launches during the decrease is not ended under a new pod, <case>
    Given the groups:
      | name  | nodes  | busy   | launches |
      | short | <real> | <real> | fail     |
    And the gate will hold one decrease call
    When the autoscaler starts
    And the workload "web" asks for 1 pod of 3 cpu
    And the decrease call arrives, if it ever does
    And 1 missing instance of group "short" launches
    And the gate releases the decrease call
    And 10% of the provision time passes
    And launches in group "short" succeed
    Then the pods of "web" run, however late

    Examples:
      | case              | real |
      | beside others     | 1    |
      | as the first node | 0    |
