//! The clusters that subjects are measured on.

/// A cluster of 16-core nodes with 30 pods each, and what happens in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Workload {
    pub name: &'static str,
    pub nodes: usize,
    pub groups: usize,
    pub task: Task,
    pub twist: Twist,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Task {
    /// This many pods arrive at once, and no node has room.
    Burst(usize),
    /// The nodes are at 30% use.
    ScaleDown,
    /// The nodes are full.
    Idle,
    /// The same, with 100 changes to pods a second.
    Churn,
    /// One pod is pending before the subject starts.
    StartUp,
}

/// What is unusual about the pods that have to be placed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Twist {
    None,
    AntiAffinity,
    /// No two ask for the same.
    Shapes,
    /// A spread over three zones, and anti-affinity.
    Spread,
    /// Each replica set has a budget.
    Budgets,
    /// All pods have managed fields, variables, probes and volumes.
    Realistic,
}

const fn workload(name: &'static str, nodes: usize, task: Task, twist: Twist) -> Workload {
    Workload { name, nodes, groups: 10, task, twist }
}

impl Workload {
    /// Those that Cluster Autoscaler gets through in minutes.
    pub const MAIN: [Self; 6] = [
        workload("burst", 5000, Task::Burst(25_000), Twist::None),
        workload("anti-affinity", 1000, Task::Burst(5000), Twist::AntiAffinity),
        workload("scale-down", 5000, Task::ScaleDown, Twist::None),
        workload("idle", 5000, Task::Idle, Twist::None),
        workload("churn", 5000, Task::Churn, Twist::None),
        workload("start-up", 5000, Task::StartUp, Twist::None),
    ];

    pub const FURTHER: [Self; 12] = [
        workload("burst-shapes", 5000, Task::Burst(25_000), Twist::Shapes),
        workload("burst-spread", 1000, Task::Burst(5000), Twist::Spread),
        Self { groups: 500, ..workload("burst-groups", 5000, Task::Burst(25_000), Twist::None) },
        workload("scale-down-shapes", 5000, Task::ScaleDown, Twist::Shapes),
        workload("scale-down-spread", 5000, Task::ScaleDown, Twist::Spread),
        workload("scale-down-budgets", 5000, Task::ScaleDown, Twist::Budgets),
        Self { groups: 500, ..workload("idle-groups", 5000, Task::Idle, Twist::None) },
        workload("churn-realistic", 5000, Task::Churn, Twist::Realistic),
        workload("start-up-realistic", 5000, Task::StartUp, Twist::Realistic),
        workload("burst-tenfold", 50_000, Task::Burst(250_000), Twist::None),
        workload("scale-down-tenfold", 50_000, Task::ScaleDown, Twist::None),
        workload("idle-tenfold", 50_000, Task::Idle, Twist::None),
    ];

    /// With this share of its nodes and pending pods, and at least one node in each group.
    pub fn scaled(self, share: f64) -> Self {
        let scale = |count: usize| ((count as f64 * share) as usize).max(1);
        let task =
            if let Task::Burst(pods) = self.task { Task::Burst(scale(pods)) } else { self.task };
        Self { nodes: scale(self.nodes / self.groups) * self.groups, task, ..self }
    }

    pub(super) fn group_name(group: usize) -> String {
        format!("group{group:03}")
    }

    pub(super) fn group_size(&self) -> usize {
        self.nodes / self.groups
    }

    /// Among ten groups any one can take a whole burst. Among hundreds, it takes dozens.
    pub(super) fn group_maximum(&self) -> usize {
        self.group_size() * 11 + 100 * usize::from(self.groups <= 10)
    }

    pub(super) fn pending(&self) -> usize {
        match self.task {
            Task::Burst(pods) => pods,
            Task::StartUp => 1,
            _ => 0,
        }
    }
}
