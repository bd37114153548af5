@events
Feature: Events
  `kubectl describe` is where people first look when a pod waits or a node has gone. Events put the
  autoscaler's side of the story there.

  Background:
    Given the groups:
      | name    | nodes | busy |
      | general | 2     | 1    |

  @EVT-01
  Scenario: A pod is told that it caused a scale-up, and the scale-up is announced
    Given the workload "web" asks for 2 pods of 3 cpu
    When the autoscaler starts
    Then the event "TriggeredScaleUp" is reported on workload "web"
    And the event "ScaledUpGroup" is reported on configmap "cluster-autoscaler-status"

  @EVT-02
  Scenario: A pod is told that no group can help it
    Given the workload "giant" asks for 1 pod of 64 cpu
    When the autoscaler starts
    Then the event "NotTriggerScaleUp" is reported on workload "giant"
    And node "general-2" is removed

  @EVT-03
  Scenario: A node that is removed and a pod that is evicted are told so
    Given the workloads:
      | name | cpu  | on        |
      | web  | 500m | general-2 |
    When the autoscaler starts
    Then the event "ScaleDown" is reported on workload "web"
    And the event "ScaleDown" is reported on node "general-2"

  @EVT-04
  Scenario: A removal that fails is reported on its node
    Given the cloud will refuse one terminate call
    When the autoscaler starts
    Then the event "ScaleDownFailed" is reported on node "general-2"

  @EVT-05
  Scenario: A scale-up that the cloud refuses is reported
    Given the cloud will refuse one increase call
    And the workload "web" asks for 2 pods of 3 cpu
    When the autoscaler starts
    Then the event "FailedToScaleUpGroup" is reported on configmap "cluster-autoscaler-status"
    When the workload "web" is deleted
    Then node "general-2" is removed

  @EVT-06 @unjoined-instances
  Scenario: The end of an instance that never joined is reported
    Given the groups:
      | name   | unjoined |
      | broken | 1        |
    When the autoscaler starts
    Then instance "broken-1" is terminated
    And the event "DeleteUnregistered" is reported on configmap "cluster-autoscaler-status"

  @EVT-07 @cluster-health
  Scenario: An unhealthy cluster is reported
    Given the groups:
      | name   | nodes | unready |
      | broken | 4     | 4       |
    When the autoscaler starts
    Then the event "ClusterUnhealthy" is reported on configmap "cluster-autoscaler-status"
    When node "broken-1" recovers
    Then node "general-2" is removed
