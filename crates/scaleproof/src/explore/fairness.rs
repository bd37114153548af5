//! The worlds in which a correct autoscaler can keep the invariants, and what it owes in each.
//!
//! Generating and shrinking both ask here, so neither can end at a case that blames a subject for
//! what nobody could have prevented.

use scaleproof_world::cloud::Launches;

use super::case::{Act, Case, Fault, GROUP_CREATION, Goal, Group, Pause, Role, SMALL_CORES};
use crate::call_kind::CallKind;

/// The calls that decide or carry a group's new size. AWS has no conditional write, so what changes
/// the group while one of them is under way can be undone, at the cost of an instance.
pub(super) const SIZING: [CallKind; 5] = [
    CallKind::Increase,
    CallKind::Decrease,
    CallKind::Protect,
    CallKind::DescribeGroups,
    CallKind::DescribeActivities,
];

/// The faults that are in force at some point of a script.
#[derive(Default)]
struct Faults {
    orders: Vec<(CallKind, Fault)>,
    stalled: bool,
}

impl Faults {
    fn any(&self) -> bool {
        self.stalled || !self.orders.is_empty()
    }

    fn on(&self, calls: &[CallKind]) -> bool {
        self.orders.iter().any(|(call, _)| calls.contains(call))
    }

    /// A subject may well exit if it cannot read its groups as it starts.
    fn allow_a_start(&self) -> bool {
        self.orders.iter().all(|(call, fault)| {
            *call != CallKind::DescribeGroups || matches!(fault, Fault::Hold | Fault::HoldReply)
        })
    }
}

impl Case {
    pub(super) fn is_fair(&self) -> bool {
        let needs_room = self.has(|act| {
            use Act::{Deploy, Place, Reclaim, Resize};
            matches!(act, Deploy { .. } | Place { .. } | Reclaim(_) | Resize(..))
        });
        let has_refuge = self.groups.iter().any(|group| group.role == Role::Refuge);
        // Two groups that take turns at stalling can keep a pod waiting for ever.
        let troubled = self.groups.iter().filter(|group| self.is_troubled(group));
        !self.groups.is_empty()
            && self.groups.iter().all(Group::is_possible)
            && (has_refuge || !needs_room)
            && troubled.count() <= 1
            && self.acts.contains(&Act::Start)
            && self.script_is_fair()
    }

    fn script_is_fair(&self) -> bool {
        let mut faults = Faults::default();
        for (index, act) in self.acts.iter().enumerate() {
            if !self.allows(index, &faults) {
                return false;
            }
            match *act {
                Act::Order { call, fault, .. } => faults.orders.push((call, fault)),
                Act::Release(call) => faults.orders.retain(|(each, _)| *each != call),
                Act::StallWatches => faults.stalled = true,
                Act::ResumeWatches => faults.stalled = false,
                _ => {}
            }
        }
        !faults.any()
    }

    fn allows(&self, index: usize, faults: &Faults) -> bool {
        let (before, act, next) = (&self.acts[..index], self.acts[index], self.acts.get(index + 1));
        let group = act.group().and_then(|name| self.group(name));
        if act.group().is_some() && group.is_none_or(|group| !group.has(act)) {
            return false;
        }
        let started = before.contains(&Act::Start);
        let is_ordinary = group.is_some_and(|group| group.role == Role::Ordinary);
        // Nobody can keep a minimum if instances may vanish between a look and a call.
        let may_lose_nodes = is_ordinary && group.is_some_and(|group| group.min == 0);
        match act {
            Act::Set(..) | Act::LaunchTemplate => {
                !started && (!GROUP_CREATION.contains(&act) || self.creates_groups())
            }
            Act::Start => !started && !faults.stalled && faults.allow_a_start(),
            Act::Crash => started && !faults.stalled && faults.allow_a_start(),
            // AWS takes a signed call for five minutes, so a fault is over well within those.
            Act::Wait(pause) => started && (pause == Pause::Scan || !faults.any()),
            Act::Deploy { .. } | Act::Idle(_) | Act::Busy(_) => true,
            // It is bound whatever the taints, so it must not come after the subject's last look.
            Act::Place { .. } => !faults.on(&[CallKind::Terminate]) && !faults.on(&SIZING),
            Act::Budget { app, .. } | Act::Delete(app) => {
                let makes =
                    |act: &Act| matches!(act, Act::Deploy { .. } | Act::Place { bare: false, .. });
                before.iter().any(|act| act.app() == Some(app) && makes(act))
                    && !before.contains(&Act::Delete(app))
            }
            Act::Reclaim(_) => may_lose_nodes && !faults.on(&SIZING),
            // A terminate lowers whatever size it finds.
            Act::Resize(..) => {
                may_lose_nodes && !faults.on(&SIZING) && !faults.on(&[CallKind::Terminate])
            }
            Act::Launches(..) => is_ordinary && !faults.on(&SIZING),
            Act::NeverJoins(_) => is_ordinary,
            // The late instance cannot be protected, so the call lands before it can take a pod.
            Act::Deliver(..) => {
                is_ordinary && (!faults.on(&SIZING) || matches!(next, Some(Act::Release(_))))
            }
            Act::DropWatches => started,
            Act::StallWatches => started && !faults.stalled,
            Act::ResumeWatches => faults.stalled,
            // Only a read comes soon enough to be waited for while another call is held.
            Act::Order { call, .. } => !faults.on(&[call]) && (!faults.any() || call.is_read()),
            Act::Arrive(call) => {
                started && faults.on(&[call]) && (!faults.stalled || call.is_read())
            }
            Act::Release(call) => started && faults.on(&[call]),
        }
    }

    /// Whether a pod of this size has no reason to wait for a timeout or a backoff.
    pub(super) fn owes_a_prompt_node(&self, cores: usize) -> bool {
        let may_be_misled =
            cores <= SMALL_CORES && self.groups.iter().any(|group| self.is_troubled(group));
        !may_be_misled && !self.has(|act| act.call().is_some())
    }

    pub(super) fn owes(&self, goal: Goal) -> bool {
        match goal {
            Goal::OnTime(node) => {
                let is_free = |group: &Group| {
                    group.role != Role::Atomic && group.min == 0 && node.number <= group.nodes
                };
                self.group(node.group).is_some_and(is_free) && !self.is_busy(node) && self.is_calm()
            }
            Goal::OwnGroupGoes => {
                self.creates_groups()
                    && !self.has(|act| {
                        matches!(act, Act::Place { .. } | Act::Reclaim(_) | Act::Resize(..))
                            || act.call().is_some()
                    })
            }
            Goal::GivesUp(name) => self.group(name).is_some_and(|group| self.is_troubled(group)),
            // One pod keeps all of an atomic group.
            Goal::IdleNodesGo(name) => self.group(name).is_some_and(|group| {
                group.role != Role::Atomic || (group.busy == 0 && self.moves_no_pod(name))
            }),
        }
    }

    /// Whether nothing but its own pod decides when a node is unneeded, and the subject sees each
    /// spell of use.
    fn is_calm(&self) -> bool {
        self.acts.iter().enumerate().all(|(index, act)| match act {
            Act::Start | Act::Crash | Act::Wait(_) | Act::Idle(_) | Act::DropWatches => true,
            Act::Busy(_) => matches!(self.acts.get(index + 1), Some(Act::Wait(_))),
            _ => false,
        })
    }

    fn creates_groups(&self) -> bool {
        GROUP_CREATION.iter().all(|act| self.acts.contains(act))
    }

    fn moves_no_pod(&self, to: &str) -> bool {
        self.deployed().next().is_none()
            && !self.has(|act| match act {
                Act::Place { .. } | Act::Reclaim(_) | Act::Resize(..) => true,
                Act::Busy(node) => node.group == to,
                _ => false,
            })
    }
}

impl Group {
    fn is_possible(&self) -> bool {
        let desired = self.nodes + self.missing;
        (self.min..=self.max).contains(&desired)
            && self.busy <= self.nodes
            && (self.missing == 0 || self.launches != Launches::Succeed)
            && (self.role != Role::Atomic || (self.min == 0 && [0, self.max].contains(&desired)))
    }

    /// Whether the group has the node or the size that an act names.
    fn has(&self, act: Act) -> bool {
        match act {
            Act::Resize(_, desired) => desired <= self.max,
            _ => act.node().is_none_or(|node| node.number <= self.nodes),
        }
    }
}
