Feature: Growing a group that has no node
  With no node to copy, an autoscaler has to work out what a new one would be like from the group's
  description. If it expects too little, pods wait for ever; if too much, it pays for useless nodes.

  Tags tell it of labels, taints and resources. They put nothing on the real nodes.

  Background:
    Given the groups:
      | name   | min | nodes | busy |
      | system | 1   | 1     | 1    |

  @ZERO-01 @core
  Scenario Outline: The instance type is found in <place>
    Given the groups:
      | name  | type       | source   |
      | large | m5.4xlarge | <source> |
    And the workload "solver" asks for 1 pod of 12 cpu
    When the autoscaler starts
    Then the pods of "solver" run

    Examples:
      | place                    | source   |
      | a launch template        | template |
      | a mixed instances policy | mixed    |

  @ZERO-02 @core
  Scenario: A group whose type has too little memory is passed over
    Given the groups:
      | name    | type       |
      | compute | c5.2xlarge |
      | memory  | r5.xlarge  |
    And the workloads:
      | name  | cpu | memory |
      | cache | 2   | 24Gi   |
    When the autoscaler starts
    Then the pods of "cache" run
    And group "compute" does not grow

  @ZERO-03 @core
  Scenario Outline: A pod that selects nodes by <what> gets the right group
    Given the groups:
      | name   | type      | zone       |
      | other  | m5.xlarge | us-east-1a |
      | wanted | <type>    | <zone>     |
    And the workloads:
      | name | cpu | selector   |
      | web  | 1   | <selector> |
    When the autoscaler starts
    Then the pods of "web" run
    And group "other" does not grow

    Examples:
      | what          | type       | zone       | selector                                   |
      | architecture  | m6g.xlarge | us-east-1a | kubernetes.io/arch=arm64                   |
      | instance type | r5.xlarge  | us-east-1a | node.kubernetes.io/instance-type=r5.xlarge |
      | zone          | m5.xlarge  | us-east-1b | topology.kubernetes.io/zone=us-east-1b     |

  @ZERO-04 @template-tags
  Scenario: A tag tells of a label
    Given the groups:
      | name | labels   | tags                                                   |
      | fast | disk=ssd | k8s.io/cluster-autoscaler/node-template/label/disk=ssd |
    And the workloads:
      | name | cpu | selector |
      | db   | 1   | disk=ssd |
    When the autoscaler starts
    Then the pods of "db" run

  @ZERO-05 @template-tags
  Scenario: A tag tells of a taint, which keeps the group for the pods that tolerate it
    Given the groups:
      | name  | type       | taints               | tags                                                               |
      | batch | m5.4xlarge | team=data:NoSchedule | k8s.io/cluster-autoscaler/node-template/taint/team=data:NoSchedule |
    And the workload "solver" asks for 1 pod of 12 cpu
    When the autoscaler starts
    Then no group grows
    When the workloads:
      | name | cpu | tolerates |
      | etl  | 12  | team      |
    Then the pods of "etl" run

  @ZERO-06 @template-tags
  Scenario: A tag tells of an extended resource
    Given the groups:
      | name | resources          | tags                                                                 |
      | fpga | example.com/fpga=2 | k8s.io/cluster-autoscaler/node-template/resources/example.com/fpga=2 |
    And the workloads:
      | name  | pods | cpu  | resources          |
      | codec | 3    | 100m | example.com/fpga=1 |
    When the autoscaler starts
    Then group "fpga" grows to 2 nodes

  @ZERO-07 @template-tags
  Scenario: A tag tells of ephemeral storage, which no instance type gives
    Given the groups:
      | name    | resources               | tags                                                                      |
      | scratch | ephemeral-storage=100Gi | k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage=100Gi |
    And the workloads:
      | name  | cpu | resources              |
      | build | 1   | ephemeral-storage=50Gi |
    When the autoscaler starts
    Then the pods of "build" run

  @ZERO-08 @template-tags
  Scenario: A tag overrides the size of the instance type
    Given the groups:
      | name  | type       | reserved cpu | tags                                                     |
      | large | m5.4xlarge | 2            | k8s.io/cluster-autoscaler/node-template/resources/cpu=14 |
    And the workload "solver" asks for 2 pods of 8 cpu
    When the autoscaler starts
    Then the first order for group "large" is for 2 nodes

  @ZERO-09 @template-tags
  Scenario: Malformed tags are skipped
    Given the groups:
      | name  | type       |
      | large | m5.4xlarge |
    And group "large" has the tag "k8s.io/cluster-autoscaler/node-template/taint/team" set to "no-effect"
    And group "large" has the tag "k8s.io/cluster-autoscaler/node-template/resources/memory" set to "plenty"
    And the workload "solver" asks for 1 pod of 12 cpu
    When the autoscaler starts
    Then the pods of "solver" run

  @ZERO-10 @template-tags
  Scenario: A real node knows better than a tag
    Given group "system" has the tag "k8s.io/cluster-autoscaler/node-template/label/disk" set to "ssd"
    And the workloads:
      | name | cpu | selector |
      | db   | 1   | disk=ssd |
    When the autoscaler starts
    Then no group grows
    When the workload "web" asks for 1 pod of 3 cpu
    Then group "system" grows to 2 nodes

  @ZERO-11 @estimation
  Scenario: A group that has shrunk to zero is remembered as its nodes were
    Given the groups:
      | name | nodes | labels   |
      | fast | 1     | disk=ssd |
    When the autoscaler starts
    Then node "fast-1" is removed
    When the workloads:
      | name | cpu | selector |
      | db   | 1   | disk=ssd |
    Then the pods of "db" run

  @ZERO-12 @estimation
  Scenario: A daemon set takes its share of a node that has never been seen
    Given the groups:
      | name  | type       |
      | large | m5.4xlarge |
    And the workloads:
      | name   | owner      | pods | cpu  |
      | logs   | daemon-set |      | 500m |
      | solver |            | 2    | 8    |
    When the autoscaler starts
    Then the first order for group "large" is for 2 nodes

  @ZERO-13 @core
  Scenario: The last of more than a hundred named groups is used
    Given the groups:
      | name   | type       | copies |
      | filler | c5.large   | 104    |
      | zebra  | m5.4xlarge |        |
    And the workload "solver" asks for 1 pod of 12 cpu
    When the autoscaler starts
    Then the pods of "solver" run

  @ZERO-14 @eks
  Scenario: EKS tells of a managed group's labels
    Given the groups:
      | name | source | labels   |
      | fast | eks    | disk=ssd |
    And the workloads:
      | name | cpu | selector                                   |
      | db   | 1   | disk=ssd, eks.amazonaws.com/nodegroup=fast |
    When the autoscaler starts
    Then the pods of "db" run

  # https://github.com/kubernetes/autoscaler/issues/6481
  @ZERO-15 @eks
  Scenario: EKS tells of a managed group's taints
    Given the groups:
      | name  | type       | source | taints               |
      | batch | m5.4xlarge | eks    | team=data:NoSchedule |
    And the workload "solver" asks for 1 pod of 12 cpu
    When the autoscaler starts
    Then no group grows
    When the workloads:
      | name | cpu | tolerates |
      | etl  | 12  | team      |
    Then the pods of "etl" run
