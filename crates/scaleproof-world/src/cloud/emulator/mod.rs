//! An AWS emulator as the store of groups and instances.
//!
//! Emulators launch at once, never fail and check no bounds. So each call goes first to the same
//! front end as in the embedded cloud. Whatever that accepts is carried out on the emulator before
//! the reply, and reads are answered by the emulator, with only the front end's faults laid over.

mod client;
mod orders;
mod overlay;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use http::StatusCode;
use tokio::sync::Mutex;

use self::client::Account;
pub use self::client::EmulatorUrl;
use self::orders::Held;
use super::{AwsError, AwsResult, InstanceType};
use crate::trace::{AwsCall, Seq};
use crate::{BackendError, World};

/// The reads that an emulator answers. Its scaling activities are always empty.
const READS: [&str; 4] = [
    "DescribeAutoScalingGroups",
    "DescribeLaunchConfigurations",
    "DescribeLaunchTemplateVersions",
    "DescribeInstanceTypes",
];

/// An account of its own on an emulator, for one runtime. Clones share it.
#[derive(Clone)]
pub struct Emulator(Arc<Shared>);

struct Shared {
    account: Account,
    /// Whoever has this has the emulator: moto does not lock its groups.
    turn: Mutex<Turn>,
}

#[derive(Default)]
struct Turn {
    held: Held,
    /// Replies since the last write. Dozens of subjects scan one emulator, several times a second.
    replies: BTreeMap<String, String>,
}

impl fmt::Debug for Emulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emulator").finish_non_exhaustive()
    }
}

impl Emulator {
    /// Opens a new account. Call it inside the runtime that will use it.
    pub fn connect(url: &EmulatorUrl) -> Result<Self, BackendError> {
        Ok(Self(Arc::new(Shared { account: Account::new(url)?, turn: Mutex::default() })))
    }

    /// Checks that the emulator has Auto Scaling, and that scenarios will not see each other's groups.
    pub async fn check(url: &EmulatorUrl) -> Result<(), BackendError> {
        const PROBE: &str = "scaleproof-probe";
        let (one, other) = (Account::new(url)?, Account::new(url)?);
        one.create_configuration(PROBE, &InstanceType::ALL[0]).await?;
        let shared = other.has_configuration(PROBE).await;
        one.delete_configuration(PROBE).await?;
        match shared? {
            true => Err(BackendError::new("the emulator does not keep accounts apart")),
            false => Ok(()),
        }
    }

    /// The account's id, which is also its access key id.
    pub fn account_id(&self) -> &str {
        &self.0.account.id
    }

    /// Sends a call straight to the emulator, past the front end. Returns the status and body.
    pub async fn call(&self, call: &AwsCall) -> Result<(StatusCode, String), BackendError> {
        self.0.account.send(call).await
    }

    /// Deletes all that a world has put in the account.
    pub async fn clear(&self) -> Result<(), BackendError> {
        std::mem::take(&mut self.0.turn.lock().await.held).clear(&self.0.account).await
    }

    /// Carries out what the world does by itself, until the emulator fails.
    pub(crate) async fn follow(&self, world: &World) -> Result<Infallible, BackendError> {
        loop {
            world.until(|state| state.cloud.unsynced).await;
            self.catch_up(world, &mut *self.0.turn.lock().await).await?;
        }
    }

    /// Answers a subject's call.
    pub(crate) async fn serve(
        &self,
        world: &World,
        call: &AwsCall,
        seq: Seq,
    ) -> Result<AwsResult<String>, BackendError> {
        let mut turn = self.0.turn.lock().await;
        self.catch_up(world, &mut turn).await?;
        let checked = world.change(Some(seq), |state| state.cloud.serve(call));
        self.catch_up(world, &mut turn).await?;
        if checked.is_err() || !READS.contains(&call.action.as_str()) {
            return Ok(checked);
        }
        let question = format!("{call:?}");
        let reply = match turn.replies.get(&question) {
            Some(reply) => reply.clone(),
            None => {
                let reply = match self.0.account.send_valid(call).await {
                    // The token is the one part of a read that the front end cannot check.
                    Err(_) if call.get("NextToken").is_some() => {
                        return Ok(Err(AwsError::invalid_token()));
                    }
                    reply => reply?,
                };
                turn.replies.insert(question, reply.clone());
                reply
            }
        };
        world.read(|state| overlay::apply(call, reply, &state.cloud, &turn.held)).map(Ok)
    }

    async fn catch_up(&self, world: &World, turn: &mut Turn) -> Result<(), BackendError> {
        while world.read(|state| state.cloud.unsynced)
            && let Some(order) = world.change(None, |state| {
                let order = turn.held.next_order(&state.cloud);
                state.cloud.unsynced = order.is_some();
                order
            })
        {
            turn.replies.clear();
            if let Some((group, ids)) = turn.held.carry_out(order, &self.0.account).await? {
                world.change(None, |state| state.adopt(&group, ids));
            }
        }
        Ok(())
    }
}
