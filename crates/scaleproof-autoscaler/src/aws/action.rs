//! Every AWS action that the autoscaler calls.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
pub(crate) enum Action {
    DescribeAutoScalingGroups,
    DescribeScalingActivities,
    DescribeLaunchConfigurations,
    DescribeInstanceTypes,
    DescribeLaunchTemplateVersions,
    DescribeNodegroup,
    SetDesiredCapacity,
    TerminateInstanceInAutoScalingGroup,
    SetInstanceProtection,
    CreateAutoScalingGroup,
    DeleteAutoScalingGroup,
}

impl Action {
    /// What to tell the operator when IAM denies it.
    pub(super) fn lack(self) -> String {
        let (service, consequence) = match self {
            Self::DescribeAutoScalingGroups => ("autoscaling", "nothing is scaled"),
            Self::DescribeScalingActivities => ("autoscaling", "a failed launch is noticed late"),
            Self::DescribeLaunchConfigurations => ("autoscaling", "an empty group cannot grow"),
            Self::DescribeInstanceTypes | Self::DescribeLaunchTemplateVersions => {
                ("ec2", "an empty group cannot grow")
            }
            Self::DescribeNodegroup => ("eks", "an empty group's labels and taints are not known"),
            Self::SetDesiredCapacity => ("autoscaling", "a group cannot grow"),
            Self::TerminateInstanceInAutoScalingGroup => {
                ("autoscaling", "a node cannot be removed")
            }
            Self::SetInstanceProtection => (
                "autoscaling",
                "capacity that fails to launch stays on order, since lowering it could end a busy node",
            ),
            Self::CreateAutoScalingGroup => ("autoscaling", "no group can be created"),
            Self::DeleteAutoScalingGroup => ("autoscaling", "an empty group cannot be deleted"),
        };
        format!("IAM denies {service}:{}, so {consequence}", <&str>::from(self))
    }
}
