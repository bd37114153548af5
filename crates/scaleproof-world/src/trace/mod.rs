//! The record of a scenario: every call of the subject, and everything that the world did.

mod call;
mod facts;
mod file;
mod ledger;

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use call::{AwsCall, AwsService, Call, KubernetesCall, Verb};
pub use facts::{
    BudgetFact, GroupFact, InstanceFact, InstanceState, NodeFact, PodClass, PodFact, PodPhase,
};
pub use file::{FORMAT_VERSION, Header, ReadError, read, write};
pub use ledger::Ledger;

/// An entry's position in its trace, from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Seq(pub usize);

/// One line of a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Its position.
    pub seq: Seq,
    /// Milliseconds since the world began.
    pub ms: u64,
    /// The subject's call that brought this about. Absent for what the scenario or the world did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Seq>,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

impl Entry {
    /// Time since the world began.
    pub fn at(&self) -> Duration {
        Duration::from_millis(self.ms)
    }
}

/// Something that happened. A fact (`Group`, `Node`, ...) gives the whole new state of its object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// The scenario began this step.
    Step(String),
    /// The subject started or stopped.
    Subject(Life),
    /// The scenario put a group in the subject's care.
    Entrusted {
        /// The group's name.
        group: String,
        /// Whether it is staged as one that the subject created, and so may delete.
        owned: bool,
    },
    /// A call reached the gate.
    Call(Call),
    /// The gate interfered with the call that is the entry's cause.
    Gate(Interference),
    /// The call that is the entry's cause was answered.
    Reply {
        /// The HTTP status.
        status: u16,
        /// The error's code and message.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    /// The subject wanted something that this world cannot give, so a failure proves nothing.
    Unsupported(String),
    /// The subject recorded a Kubernetes event.
    Notice {
        /// The kind of object that it is about.
        kind: String,
        /// That object's name.
        name: String,
        /// The event's reason.
        reason: String,
    },
    /// A group was created or changed.
    Group(GroupFact),
    /// The group of this name was deleted.
    GroupGone(String),
    /// An instance was launched or changed.
    Instance(InstanceFact),
    /// The instance with this id left its group.
    InstanceGone(String),
    /// A launch in the group of this name failed.
    LaunchFailed(String),
    /// A node joined or changed.
    Node(NodeFact),
    /// The node of this name was deleted.
    NodeGone(String),
    /// A pod was created or changed.
    Pod(PodFact),
    /// The pod of this `namespace/name` was deleted.
    PodGone(String),
    /// A disruption budget was created or changed.
    Budget(BudgetFact),
    /// The budget of this `namespace/name` was deleted.
    BudgetGone(String),
}

/// A turn in the subject's life.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Life {
    /// The harness started it.
    Started,
    /// The scenario killed it.
    Killed,
    /// It stopped by itself.
    Exited {
        /// Its exit status, in words.
        how: String,
        /// Whether its profile allows for this exit.
        declared: bool,
    },
}

/// What the gate did to a call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Interference {
    /// Held before it took effect.
    #[strum(to_string = "request held")]
    RequestHeld,
    /// Carried out, with the reply held.
    #[strum(to_string = "reply held")]
    ReplyHeld,
    /// Let go after a hold.
    Released,
    /// Answered with an error, and not carried out.
    #[strum(to_string = "made to fail")]
    Failed,
    /// Carried out, with the connection dropped in place of a reply.
    #[strum(to_string = "reply lost")]
    ReplyLost,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Step(text) => write!(f, "step: {text}"),
            Self::Subject(Life::Started) => write!(f, "the subject started"),
            Self::Subject(Life::Killed) => write!(f, "the subject was killed"),
            Self::Subject(Life::Exited { how, .. }) => write!(f, "the subject exited: {how}"),
            Self::Entrusted { group, .. } => write!(f, "the subject manages group {group}"),
            Self::Call(call) => call.fmt(f),
            Self::Gate(interference) => interference.fmt(f),
            Self::Reply { status, error: None } => write!(f, "{status}"),
            Self::Reply { status, error: Some(error) } => write!(f, "{status} {error}"),
            Self::Unsupported(what) => write!(f, "not supported here: {what}"),
            Self::Notice { kind, name, reason } => write!(f, "event {reason} on {kind} {name}"),
            Self::Group(group) => group.fmt(f),
            Self::GroupGone(name) => write!(f, "group {name} is gone"),
            Self::Instance(instance) => instance.fmt(f),
            Self::InstanceGone(id) => write!(f, "instance {id} is gone"),
            Self::LaunchFailed(group) => write!(f, "a launch in group {group} failed"),
            Self::Node(node) => node.fmt(f),
            Self::NodeGone(name) => write!(f, "node {name} is gone"),
            Self::Pod(pod) => pod.fmt(f),
            Self::PodGone(name) => write!(f, "pod {name} is gone"),
            Self::Budget(budget) => budget.fmt(f),
            Self::BudgetGone(name) => write!(f, "budget {name} is gone"),
        }
    }
}

/// The entries so far, and the state that they add up to.
#[derive(Debug, Default)]
pub struct Trace {
    entries: Vec<Entry>,
    ledger: Ledger,
}

impl Trace {
    /// Every entry, oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The state of the world after the last entry.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub(crate) fn record(&mut self, at: Duration, cause: Option<Seq>, event: Event) -> Seq {
        let seq = Seq(self.entries.len());
        let ms = u64::try_from(at.as_millis()).unwrap_or(u64::MAX);
        self.ledger.apply(&event);
        self.entries.push(Entry { seq, ms, cause, event });
        seq
    }
}
