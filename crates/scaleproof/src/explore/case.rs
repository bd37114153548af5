//! A generated world: its groups, what happens in it, and what is owed in the end.

use std::fmt;

use scaleproof_world::cloud::Launches;

use crate::call_kind::CallKind;
use crate::settings::Policy;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Case {
    pub groups: Vec<Group>,
    pub acts: Vec<Act>,
    /// Checked after the last act, and after every workload has been seen to run.
    pub goals: Vec<Goal>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Group {
    pub name: &'static str,
    pub role: Role,
    pub min: usize,
    pub max: usize,
    pub nodes: usize,
    pub busy: usize,
    /// Desired capacity beyond its nodes.
    pub missing: usize,
    pub launches: Launches,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// Its nodes are large, it has room for every pod, and its launches always succeed.
    Refuge,
    Ordinary,
    Atomic,
}

pub(super) const TEMPLATE: &str = "workers";
/// What lets a subject create groups, and so delete them.
pub(super) const GROUP_CREATION: [Act; 3] = [
    Act::LaunchTemplate,
    Act::Set(Policy::NewGroupTemplate, TEMPLATE),
    Act::Set(Policy::NewGroupTypes, "m5.2xlarge"),
];

/// The cores of a node, in a refuge and elsewhere.
pub(super) const LARGE_CORES: usize = 16;
pub(super) const SMALL_CORES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Node {
    pub group: &'static str,
    pub number: usize,
}

/// A workload, by its number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct App(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
pub(super) enum Act {
    Set(Policy, &'static str),
    LaunchTemplate,
    Start,
    Crash,
    Wait(Pause),
    Deploy {
        app: App,
        pods: usize,
        cores: usize,
    },
    /// A small pod, which a removal of its node has to evict or, if it is `bare`, must not.
    Place {
        app: App,
        node: Node,
        bare: bool,
    },
    Budget {
        app: App,
        keeps: usize,
    },
    Delete(App),
    Idle(Node),
    Busy(Node),
    Reclaim(Node),
    Launches(&'static str, Launches),
    Deliver(&'static str, usize),
    NeverJoins(&'static str),
    Resize(&'static str, usize),
    DropWatches,
    StallWatches,
    ResumeWatches,
    Order {
        call: CallKind,
        fault: Fault,
        every: bool,
    },
    Arrive(CallKind),
    Release(CallKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pause {
    Scan,
    /// This percentage of the unneeded time.
    Part(u8),
    Unneeded,
    Cloud,
    Provision,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    Hold,
    HoldReply,
    LoseReply,
    Refuse,
    Throttle,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Goal {
    /// The node waits out the unneeded time, and then goes.
    OnTime(Node),
    /// An empty group of the subject's own appears, and is deleted.
    OwnGroupGoes,
    GivesUp(&'static str),
    IdleNodesGo(&'static str),
}

impl Case {
    pub fn group(&self, name: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.name == name)
    }

    pub fn has(&self, is: impl Fn(&Act) -> bool) -> bool {
        self.acts.iter().any(is)
    }

    /// Whether the cloud ever lets the group down.
    pub fn is_troubled(&self, group: &Group) -> bool {
        group.launches != Launches::Succeed
            || self.has(|act| matches!(act, Act::Launches(name, _) | Act::NeverJoins(name) if *name == group.name))
    }

    /// Whether the script has left a node with the pod that keeps it busy.
    pub fn is_busy(&self, node: Node) -> bool {
        let last = self.acts.iter().rev().find_map(|act| match *act {
            Act::Busy(each) if each == node => Some(true),
            Act::Idle(each) if each == node => Some(false),
            _ => None,
        });
        last.unwrap_or_else(|| self.group(node.group).is_some_and(|its| node.number <= its.busy))
    }

    /// The workloads that have asked for pods and are not deleted, with the cores of a pod.
    pub fn deployed(&self) -> impl Iterator<Item = (App, usize)> {
        self.acts.iter().filter_map(|act| match *act {
            Act::Deploy { app, cores, .. } if !self.acts.contains(&Act::Delete(app)) => {
                Some((app, cores))
            }
            _ => None,
        })
    }

    /// What shrinking makes less.
    pub fn size(&self) -> (usize, usize) {
        let amounts = self.groups.iter().map(|g| g.min + g.nodes + g.busy + g.missing);
        let pods = self.acts.iter().map(|act| match *act {
            Act::Deploy { pods: count, .. } | Act::Deliver(_, count) => count,
            _ => 0,
        });
        (self.groups.len() + self.acts.len() + self.goals.len(), amounts.chain(pods).sum())
    }
}

impl Group {
    pub fn node(&self, number: usize) -> Node {
        Node { group: self.name, number }
    }
}

impl Act {
    /// The call that an order to the gate, or its sequel, is about.
    pub fn call(self) -> Option<CallKind> {
        match self {
            Self::Order { call, .. } | Self::Arrive(call) | Self::Release(call) => Some(call),
            _ => None,
        }
    }

    pub fn node(self) -> Option<Node> {
        match self {
            Self::Place { node, .. }
            | Self::Idle(node)
            | Self::Busy(node)
            | Self::Reclaim(node) => Some(node),
            _ => None,
        }
    }

    pub fn group(self) -> Option<&'static str> {
        match self {
            Self::Launches(group, _)
            | Self::Deliver(group, _)
            | Self::NeverJoins(group)
            | Self::Resize(group, _) => Some(group),
            _ => self.node().map(|node| node.group),
        }
    }

    pub fn app(self) -> Option<App> {
        match self {
            Self::Deploy { app, .. }
            | Self::Place { app, .. }
            | Self::Budget { app, .. }
            | Self::Delete(app) => Some(app),
            _ => None,
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.group, self.number)
    }
}

impl fmt::Display for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "app{}", self.0)
    }
}
