//! The one door between a subject and its world. It records every call, and can hold or fail any.

mod allowance;
mod credentials;
mod hosts;
mod listener;
mod notices;
mod rules;
mod watches;
mod wire;

use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response, StatusCode};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::allowance::Allowance;
pub use self::credentials::{Credentials, CredentialsError, SECRET_WITHHELD};
pub use self::hosts::{DOCKER_DESKTOP_HOST, LOOPBACK};
pub use self::listener::Listeners;
pub use self::rules::{Effect, Rule, Times};
pub use self::watches::Watches;
pub use self::wire::Body;
use self::wire::{Asked, Outcome};
use crate::trace::{Call, Event, Interference, Ledger, Seq, Verb};
use crate::{BackendError, World};

/// Which API a request is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Door {
    /// The Kubernetes API server.
    Kubernetes,
    /// AWS.
    Aws,
}

/// The connection broke before a reply came.
#[derive(Debug, thiserror::Error)]
#[error("the gate dropped the connection")]
pub struct ReplyLost;

/// The gate of one world. Clones share it.
#[derive(Clone, Debug)]
pub struct Gate {
    world: World,
    secret: Arc<str>,
    rules: Arc<Mutex<Vec<Rule>>>,
    watches: Arc<Watches>,
    allowance: Arc<Mutex<Allowance>>,
    calls: TaskTracker,
    closed: CancellationToken,
}

impl Gate {
    /// A gate that wants `secret` as the bearer token for Kubernetes and the access key id for AWS.
    pub fn new(world: World, secret: &str) -> Self {
        Self {
            world,
            secret: secret.into(),
            rules: Arc::default(),
            watches: Arc::default(),
            allowance: Arc::default(),
            calls: TaskTracker::new(),
            closed: CancellationToken::new(),
        }
    }

    /// Applies `effect` to the calls that `matches` picks. Of several rules, the oldest applies.
    pub fn add_rule(
        &self,
        effect: Effect,
        times: Times,
        matches: impl Fn(&Call, &Ledger) -> bool + Send + Sync + 'static,
    ) -> Rule {
        let rule = Rule::new(effect, times, matches);
        self.rules.lock().push(rule.clone());
        rule
    }

    /// The watches that go through it.
    pub fn watches(&self) -> &Watches {
        &self.watches
    }

    /// Lifts every rule, letting go of the calls and events that are held.
    pub fn lift_rules(&self) {
        self.watches.set_behind(false);
        self.rules.lock().drain(..).for_each(|rule| rule.lift());
    }

    /// Drops the calls that are still on their way, so that none reaches a backend's next user.
    pub async fn close(&self) {
        self.closed.cancel();
        self.calls.close();
        self.calls.wait().await;
    }

    /// Takes a request through the gate.
    pub async fn handle(
        &self,
        door: Door,
        request: Request<Bytes>,
    ) -> Result<Response<Body>, ReplyLost> {
        let size = request.uri().path_and_query().map_or(0, |target| target.as_str().len())
            + request.body().len();
        let asked = match Asked::read(door, request, &self.secret) {
            Ok(asked) => asked,
            Err(reason) => return self.refuse(&reason),
        };
        self.admit(size)?;
        // A call that is on its way takes effect even if its sender gives up or dies.
        let call = self.closed.clone().run_until_cancelled_owned(self.clone().pass(asked));
        self.calls.spawn(call).await.ok().flatten().ok_or(ReplyLost)?
    }

    /// Ends the scenario if the subject floods the gate.
    fn admit(&self, bytes: usize) -> Result<(), ReplyLost> {
        let spent = self.allowance.lock().spend(bytes);
        spent.map_err(|limit| {
            let flood = format!("the subject went over the limit of {limit} in one scenario");
            self.world.change(None, |state| {
                state.trouble.get_or_insert(BackendError::new(flood));
            });
            ReplyLost
        })
    }

    /// Turns away a request that is not a call to this world.
    fn refuse(&self, reason: &str) -> Result<Response<Body>, ReplyLost> {
        self.admit(reason.len())?;
        let reason = reason.replace(&*self.secret, SECRET_WITHHELD);
        let text = format!("scaleproof refuses {reason}");
        self.world.record(Event::Unsupported(reason));
        Ok(wire::response(StatusCode::FORBIDDEN, "text/plain", text))
    }

    async fn pass(self, asked: Asked) -> Result<Response<Body>, ReplyLost> {
        let call = asked.call();
        let seq = self.world.record(Event::Call(call.clone()));
        let rule = self.world.trace(|trace| {
            self.rules.lock().iter().find(|rule| rule.catch(seq, &call, trace.ledger())).cloned()
        });
        let effect = rule.as_ref().map(|rule| (rule, rule.effect()));

        if let Some((rule, Effect::HoldRequest)) = effect {
            self.hold(seq, rule, Interference::RequestHeld).await;
        }
        let Outcome { response, error } = match effect {
            Some((_, Effect::Fail(error))) => {
                self.note(seq, Event::Gate(Interference::Failed));
                asked.fail(error)
            }
            _ => self.serve(&asked, seq).await?,
        };
        if let Some(error) =
            error.as_ref().filter(|_| response.status() == StatusCode::NOT_IMPLEMENTED)
        {
            self.note(
                seq,
                Event::Unsupported(error.trim_start_matches("NotImplemented: ").to_owned()),
            );
        }
        match effect {
            Some((rule, Effect::HoldReply)) => self.hold(seq, rule, Interference::ReplyHeld).await,
            Some((_, Effect::LoseReply)) => {
                self.note(seq, Event::Gate(Interference::ReplyLost));
                return Err(ReplyLost);
            }
            _ => {}
        }
        self.note(seq, Event::Reply { status: response.status().as_u16(), error });
        let is_watch = matches!(&call, Call::Kubernetes(call) if call.verb == Verb::Watch);
        Ok(response.map(|body| if is_watch { self.watches.carry(body) } else { body }))
    }

    async fn serve(&self, asked: &Asked, seq: Seq) -> Result<Outcome, ReplyLost> {
        self.world.change(None, |state| state.lag.calls += 1);
        let outcome = asked.serve(&self.world, seq).await;
        self.world.change(None, |state| {
            state.lag.calls -= 1;
            outcome.map_err(|error| {
                state.trouble.get_or_insert(error);
                ReplyLost
            })
        })
    }

    async fn hold(&self, call: Seq, rule: &Rule, how: Interference) {
        self.note(call, Event::Gate(how));
        rule.lifted().await;
        self.note(call, Event::Gate(Interference::Released));
    }

    fn note(&self, call: Seq, event: Event) {
        self.world.change(None, |state| state.record(Some(call), event));
    }
}
