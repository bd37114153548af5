//! Orders to the gate: which calls to interfere with, and how.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::cloud::AwsError;
use crate::trace::{Call, Ledger, Seq};

/// What the gate does to a call.
#[derive(Clone, Debug)]
pub enum Effect {
    /// Holds it, before it takes effect, until the rule is lifted.
    HoldRequest,
    /// Carries it out, then holds the reply until the rule is lifted.
    HoldReply,
    /// Answers with this error instead of carrying it out.
    Fail(AwsError),
    /// Carries it out, then drops the connection.
    LoseReply,
}

/// How many calls a rule applies to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Times {
    /// The next one.
    Once,
    /// Each one, until the rule is lifted.
    Always,
}

type Matcher = Box<dyn Fn(&Call, &Ledger) -> bool + Send + Sync>;

/// A rule at the gate. Clones share it.
#[derive(Clone)]
pub struct Rule(Arc<Shared>);

struct Shared {
    effect: Effect,
    times: Times,
    matches: Matcher,
    caught: Mutex<Vec<Seq>>,
    /// Never has a permit. Closing it wakes the held calls in the order in which they came.
    in_force: Semaphore,
}

impl Rule {
    pub(super) fn new(
        effect: Effect,
        times: Times,
        matches: impl Fn(&Call, &Ledger) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Shared {
            effect,
            times,
            matches: Box::new(matches),
            caught: Mutex::default(),
            in_force: Semaphore::new(0),
        }))
    }

    /// What the rule does.
    pub fn effect(&self) -> &Effect {
        &self.0.effect
    }

    /// The calls that it has applied to.
    pub fn caught(&self) -> Vec<Seq> {
        self.0.caught.lock().clone()
    }

    /// Ends the rule, letting go of the calls that it holds.
    pub fn lift(&self) {
        self.0.in_force.close();
    }

    pub(super) async fn lifted(&self) {
        drop(self.0.in_force.acquire().await);
    }

    /// Whether the rule applies to this call; if so, the call counts as caught.
    pub(super) fn catch(&self, seq: Seq, call: &Call, ledger: &Ledger) -> bool {
        let mut caught = self.0.caught.lock();
        let spent =
            self.0.in_force.is_closed() || (self.0.times == Times::Once && !caught.is_empty());
        let applies = !spent && (self.0.matches)(call, ledger);
        if applies {
            caught.push(seq);
        }
        applies
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rule")
            .field("effect", &self.0.effect)
            .field("times", &self.0.times)
            .finish_non_exhaustive()
    }
}
