Feature: Which pending pods get nodes
  Not every pod without a node needs a new one. Some are not the scheduler's to place yet, some are
  meant to run only on spare room, and some have been promised room already.

  Nodes have 4 cpu. In each scenario an ordinary pod shows that the autoscaler would have acted.

  Background:
    Given the groups:
      | name    | min | nodes |
      | general | 1   | 1     |

  @PEND-01 @core
  Scenario: A pod behind a scheduling gate gets no node
    Given the workload "held" asks for 2 pods of 3 cpu, with:
      """
      spec:
        schedulingGates: [{name: example.com/quota}]
      """
    When the autoscaler starts
    Then no group grows
    When the workload "web" asks for 2 pods of 3 cpu
    Then the pods of "web" run

  @PEND-02 @estimation
  Scenario: A pod that its scheduler has not looked at gets no node
    Given the workload "batch" asks for 2 pods of 3 cpu, with:
      """
      spec:
        schedulerName: volcano
      """
    When the autoscaler starts
    Then no group grows
    When the workload "web" asks for 2 pods of 3 cpu
    Then the pods of "web" run

  @PEND-03
  Scenario: The pods of a bypassed scheduler get nodes without waiting for it
    Given the setting "bypassed-scheduler" is "volcano"
    And the workload "batch" asks for 3 pods of 3 cpu, with:
      """
      spec:
        schedulerName: volcano
      """
    When the autoscaler starts
    Then the first order for group "general" is for 2 nodes

  @PEND-04 @core
  Scenario: A daemon pod that does not fit gets no node, since another node would not help it
    Given the workloads:
      | name | owner      | cpu   | on        |
      | full |            | 3     | general-1 |
      | logs | daemon-set | 1500m |           |
    When the autoscaler starts
    Then no group grows
    When the workload "web" asks for 1 pod of 2 cpu
    Then the pods of "web" run

  @PEND-05 @pod-priority
  Scenario: An expendable pod gets no node, and one just at the cutoff does
    Given the workloads:
      | name   | cpu | on        | priority |
      | full   | 3   | general-1 |          |
      | filler | 3   |           | -11      |
    When the autoscaler starts
    Then no group grows
    When the workloads:
      | name  | cpu | priority |
      | batch | 3   | -10      |
    Then the pods of "batch" run

  @PEND-06 @pod-priority
  Scenario: The cutoff for expendable pods can be raised
    Given the setting "expendable-below" is "0"
    And the workloads:
      | name  | cpu | on        | priority |
      | full  | 3   | general-1 |          |
      | batch | 3   |           | -5       |
    When the autoscaler starts
    Then no group grows
    When the workload "web" asks for 1 pod of 3 cpu
    Then the pods of "web" run

  @PEND-07 @pod-priority
  Scenario: A pod that preemption has made room for gets no node
    Given the workloads:
      | name  | owner | cpu | on        | priority |
      | batch | none  | 3   | general-1 | -5       |
    And the pods of "batch" are slow to stop
    And the workloads:
      | name   | cpu | priority |
      | urgent | 3   | 100      |
    When the autoscaler starts
    Then no group grows
    When the pods of "batch" stop promptly
    And the workload "web" asks for 1 pod of 3 cpu
    Then the pods of "web" run

  @PEND-08 @pod-priority
  Scenario: A placeholder pod that is preempted gets a new node, which restores the headroom
    Given the workloads:
      | name     | cpu | priority |
      | headroom | 3   | -1       |
    When the autoscaler starts
    And the workload "web" asks for 1 pod of 3 cpu
    Then the pods of "web" run
    And the pods of "headroom" run

  @PEND-09
  Scenario: A new pod waits for the delay that is set
    Given the setting "new-pod-delay" is "15m"
    When the autoscaler starts
    And the workloads:
      | name | pods | cpu | age |
      | web  | 2    | 3   | 0s  |
    Then group "general" grows once the new pod delay has passed

  @PEND-10 @annotations
  Scenario: A pod can ask for a longer delay of its own
    Given the workloads:
      | name    | pods | cpu | annotations                                            |
      | patient | 2    | 3   | cluster-autoscaler.kubernetes.io/pod-scale-up-delay=2h |
    When the autoscaler starts
    Then no group grows
    When the workload "web" asks for 1 pod of 3 cpu
    Then the first order for group "general" is for 1 node

  @PEND-11 @annotations
  Scenario: A pod cannot ask for a shorter one
    Given the setting "new-pod-delay" is "15m"
    When the autoscaler starts
    And the workloads:
      | name  | pods | cpu | age | annotations                                            |
      | hasty | 2    | 3   | 0s  | cluster-autoscaler.kubernetes.io/pod-scale-up-delay=1s |
    Then group "general" grows once the new pod delay has passed

  @PEND-12 @core
  Scenario: A finished pod takes no room, so nothing is ordered to make up for it
    Given the workloads:
      | name | owner | cpu | on        |
      | job  | none  | 3   | general-1 |
    And the pods of "job" finish
    And the workload "web" asks for 2 pods of 3 cpu
    When the autoscaler starts
    Then group "general" grows to 2 nodes
