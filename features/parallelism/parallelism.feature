@parallelism
Feature: How many nodes go at once
  Removing many nodes at once saves money sooner, and moves many pods at once. Operators set the
  balance, and a slow drain must hold up neither the empty nodes nor a scale-up.

  Background:
    Given the groups:
      | name    | type       | min | nodes |
      | roomy   | m5.4xlarge | 1   | 1     |
      | general | m5.xlarge  | 0   | 5     |

  @PAR-01
  Scenario: No more nodes are removed at once than is set
    Given the setting "removal-parallelism" is "2"
    And the gate will hold every terminate call
    When the autoscaler starts
    Then 2 nodes are being removed at once, and never more
    When the gate releases the terminate calls
    Then group "general" shrinks to 0 nodes

  @PAR-02
  Scenario Outline: With a drain parallelism of <drains>, that many nodes are drained at once
    Given the setting "drain-parallelism" is "<drains>"
    And the workloads:
      | name | cpu  | on                                                    |
      | db   | 500m | general-1, general-2, general-3, general-4, general-5 |
    And the pods of "db" are slow to stop
    When the autoscaler starts
    Then <drains> nodes are being drained at once, and never more

    Examples:
      | drains |
      | 1      |
      | 3      |

  @PAR-03
  Scenario: Drains count against the limit on removals too
    Given the setting "removal-parallelism" is "2"
    And the setting "drain-parallelism" is "5"
    And the workloads:
      | name | cpu  | on                                                    |
      | db   | 500m | general-1, general-2, general-3, general-4, general-5 |
    And the pods of "db" are slow to stop
    When the autoscaler starts
    Then 2 nodes are being drained at once, and never more

  @PAR-04
  Scenario: An empty node goes while another is being drained
    Given node "general-2" becomes busy
    And the workloads:
      | name | cpu  | on        |
      | db   | 500m | general-1 |
    And the pods of "db" are slow to stop
    When the autoscaler starts
    Then node "general-1" is being drained
    When node "general-2" becomes idle
    And the unneeded time passes
    Then node "general-2" has been removed

  @PAR-05
  Scenario: A scale-up goes on during a drain
    Given the workloads:
      | name | cpu  | on        |
      | db   | 500m | general-1 |
    And the pods of "db" are slow to stop
    When the autoscaler starts
    Then node "general-1" is being drained
    When the workload "solver" asks for 2 pods of 12 cpu
    Then the pods of "solver" run
