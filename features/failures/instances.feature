Feature: Instances that misbehave
  An instance can launch and never join, linger while it shuts down, or vanish without warning, and
  people resize groups by hand. The autoscaler's picture of a group is then wrong, and it must
  recover without ending anything that is doing work.

  # https://github.com/kubernetes/autoscaler/issues/6524
  @INST-01 @unjoined-instances
  Scenario: An instance that never joins is terminated, and its pod gets another
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 1     | 1    |
    And the next instance of group "general" never joins
    And the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    Then the desired capacity of group "general" comes to 2
    When the scan interval passes
    Then instance "general-2" is terminated
    And the pods of "web" run, however late

  @INST-02 @unjoined-instances
  Scenario: Such an instance gets the provision time first, and its group then shrinks by one
    Given the groups:
      | name    | min | nodes | busy | unjoined |
      | general | 1   | 1     | 1    | 1        |
    When the autoscaler starts
    And 20% of the provision time passes
    Then instance "general-2" is not terminated
    And instance "general-2" is terminated
    And the desired capacity of group "general" comes to 1

  # https://github.com/kubernetes/autoscaler/issues/803
  @INST-03 @core
  Scenario: An instance that never joins a group at its minimum does not stop other groups
    Given the groups:
      | name    | type       | min | nodes | busy | unjoined |
      | general | m5.xlarge  | 2   | 1     | 1    | 1        |
      | large   | m5.4xlarge |     |       |      |          |
    When the autoscaler starts
    And the provision time passes
    And the workload "solver" asks for 1 pod of 12 cpu
    Then the pods of "solver" run

  @INST-04 @unjoined-instances @cloud-bounds
  Scenario: At the minimum, such an instance is replaced
    Given the groups:
      | name    | min | nodes | busy | unjoined |
      | general | 2   | 1     | 1    | 1        |
    And the workload "web" asks for 1 pod of 3 cpu
    When the autoscaler starts
    Then instance "general-2" is terminated
    And the pods of "web" run

  @INST-05 @core
  Scenario: An instance that lingers in Terminating does not count as a node above the minimum
    Given the groups:
      | name    | min | nodes |
      | general | 1   | 2     |
    And instances of group "general" are slow to shut down
    When the autoscaler starts
    Then group "general" shrinks to 1 node

  @INST-06 @core
  Scenario: An instance that lingers in Terminating is no room for a pending pod
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 2     | 1    |
    And instances of group "general" are slow to shut down
    When the autoscaler starts
    Then instance "general-2" is terminated
    When the workload "web" asks for 1 pod of 3 cpu
    Then the pods of "web" run

  @INST-07 @core
  Scenario: Scaling goes on while a reclaimed node is being replaced
    Given the groups:
      | name  | type       | nodes | busy |
      | spot  | m5.xlarge  | 2     | 2    |
      | large | m5.4xlarge |       |      |
    When the autoscaler starts
    And the cloud reclaims node "spot-2"
    And the workload "solver" asks for 1 pod of 12 cpu
    Then the pods of "solver" run
    And the pods of "spot-load" run

  @INST-08 @placeholders
  Scenario: When a reclaimed node cannot be replaced, its pods get one from another group
    Given the groups:
      | name  | type       | nodes | busy | launches |
      | spot  | m5.xlarge  | 2     | 2    | fail     |
      | large | m5.4xlarge |       |      |          |
    When the autoscaler starts
    And the cloud reclaims node "spot-2"
    And the provision time passes
    Then the pods of "spot-load" run, however late
    And node "spot-1" is still there

  @INST-09 @core
  Scenario: Nodes that someone adds by hand are removed when nothing needs them
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 1     | 1    |
    When the autoscaler starts
    And someone sets the desired capacity of group "general" to 3
    And the autoscaler has had time to see the cloud
    And the unneeded time passes
    Then group "general" shrinks to 1 node
    And node "general-1" is still there

  @INST-10 @core
  Scenario: When someone shrinks a group by hand, the pods that lose their node get another
    Given the groups:
      | name    | nodes | busy |
      | general | 2     | 2    |
    When the autoscaler starts
    And someone sets the desired capacity of group "general" to 1
    And the autoscaler has had time to see the cloud
    And the scan interval passes
    Then the pods of "general-load" run, however late

  @INST-11 @core
  Scenario: A scale-up just after someone has enlarged the group does not undo that
    Given the groups:
      | name    | nodes | busy |
      | general | 1     | 1    |
    When the autoscaler starts
    And someone sets the desired capacity of group "general" to 4
    And the scan interval passes
    And the scan interval passes
    And the workload "web" asks for 4 pods of 3 cpu
    Then the pods of "web" run, however late
    And the cloud has to end no instance
