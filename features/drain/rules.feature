@drain-rules
Feature: Which pods may be evicted
  Evicting a pod is safe only if something will replace it and it loses nothing by moving. A pod for
  which that is in doubt keeps its node, unless its owner or the operator says otherwise.

  The pod in question is always on the second node, and would fit on the first.

  Background:
    Given the groups:
      | name    | nodes | busy |
      | general | 2     | 1    |

  @DRAIN-01
  Scenario: A pod that nothing would replace keeps its node until it has finished
    Given the workloads:
      | name | owner | cpu  | on        |
      | job  | none  | 500m | general-2 |
    When the autoscaler starts
    Then node "general-2" is kept
    When the pods of "job" finish
    Then node "general-2" is removed

  @DRAIN-02
  Scenario Outline: A pod <which> keeps its node
    Given the workloads:
      | name | owner   | namespace   | cpu  | on        |
      | app  | <owner> | <namespace> | 500m | general-2 |
    When the autoscaler starts
    Then node "general-2" is kept
    When the workload "app" is deleted
    Then node "general-2" is removed

    Examples:
      | which                  | owner       | namespace   |
      | of a custom controller | custom      | default     |
      | in kube-system         | replica-set | kube-system |

  @DRAIN-03
  Scenario Outline: With <setting> off, such a pod is evicted
    Given the setting "<setting>" is "false"
    And the workloads:
      | name | owner   | namespace   | cpu  | on        |
      | app  | <owner> | <namespace> | 500m | general-2 |
    When the autoscaler starts
    Then node "general-2" is removed

    Examples:
      | setting                     | owner       | namespace   |
      | keep-custom-controller-pods | custom      | default     |
      | keep-system-pods            | replica-set | kube-system |

  @DRAIN-04 @annotations
  Scenario Outline: A pod <which> can be annotated as safe to evict
    Given the workloads:
      | name | owner   | namespace   | cpu  | on        | safe to evict |
      | app  | <owner> | <namespace> | 500m | general-2 | true          |
    When the autoscaler starts
    Then node "general-2" is removed

    Examples:
      | which              | owner       | namespace   |
      | with no controller | none        | default     |
      | in kube-system     | replica-set | kube-system |

  @DRAIN-05
  Scenario: A system pod with a budget can be evicted within it
    Given the workloads:
      | name | namespace   | cpu  | on                   |
      | dns  | kube-system | 100m | general-1, general-2 |
    And a disruption budget keeps 1 pod of "dns" available
    When the autoscaler starts
    Then node "general-2" is removed

  @DRAIN-06
  Scenario Outline: A pod with data in <volume> keeps its node
    Given the workload "cache" runs a pod of 500m cpu on "general-2", with:
      """
      spec:
        volumes: [{name: data, <source>}]
      """
    When the autoscaler starts
    Then node "general-2" is kept
    When the workload "cache" is deleted
    Then node "general-2" is removed

    Examples:
      | volume      | source                  |
      | an emptyDir | emptyDir: {}            |
      | a host path | hostPath: {path: /data} |

  @DRAIN-07
  Scenario: An emptyDir in memory is not local storage
    Given the workload "cache" runs a pod of 500m cpu on "general-2", with:
      """
      spec:
        volumes: [{name: data, emptyDir: {medium: Memory}}]
      """
    When the autoscaler starts
    Then node "general-2" is removed

  @DRAIN-08
  Scenario: The rule on local storage can be switched off
    Given the setting "keep-local-storage" is "false"
    And the workload "cache" runs a pod of 500m cpu on "general-2", with:
      """
      spec:
        volumes: [{name: data, emptyDir: {}}]
      """
    When the autoscaler starts
    Then node "general-2" is removed

  @DRAIN-09 @annotations
  Scenario: A pod can name the local volumes that it can lose
    Given the workload "cache" runs a pod of 500m cpu on "general-2", with:
      """
      metadata:
        annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: "tmp,logs"}
      spec:
        volumes: [{name: tmp, emptyDir: {}}, {name: logs, emptyDir: {}}]
      """
    When the autoscaler starts
    Then node "general-2" is removed

  @DRAIN-10 @annotations
  Scenario: One local volume that it has not named still keeps the node
    Given the workload "cache" runs a pod of 500m cpu on "general-2", with:
      """
      metadata:
        annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: tmp}
      spec:
        volumes: [{name: tmp, emptyDir: {}}, {name: data, emptyDir: {}}]
      """
    When the autoscaler starts
    Then node "general-2" is kept
    When the workload "cache" is deleted
    Then node "general-2" is removed

  @DRAIN-11
  Scenario: A replica set with too few replicas keeps its node, and one with enough does not
    Given the setting "minimum-replicas" is "2"
    And the workloads:
      | name   | cpu  | on                   |
      | single | 100m | general-2            |
      | pair   | 100m | general-1, general-2 |
    When the autoscaler starts
    Then node "general-2" is kept
    When the workload "single" is deleted
    Then node "general-2" is removed

  @DRAIN-12 @annotations
  Scenario: Being safe to evict does not make a pod fit elsewhere
    Given the workloads:
      | name | cpu   | on        | safe to evict |
      | web  | 1500m | general-2 | true          |
    When the autoscaler starts
    Then node "general-2" is kept
    When the workload "web" is deleted
    Then node "general-2" is removed

  @DRAIN-13
  Scenario: A daemon pod keeps no node, whatever it mounts and wherever it is
    Given the objects:
      """
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: kube-system, name: logs}
      spec:
        selector: {matchLabels: {app: logs}}
        template:
          metadata: {labels: {app: logs}}
          spec:
            containers: [{name: main, image: logs}]
            volumes: [{name: logs, hostPath: {path: /var/log}}]
      """
    When the autoscaler starts
    Then node "general-2" is removed
