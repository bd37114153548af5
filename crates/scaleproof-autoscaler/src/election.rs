//! Leader election on a Lease, by client-go's rules, so that Cluster Autoscaler can be a rival.
//!
//! No time in the Lease is believed. A holder has fallen silent when the Lease has not changed for
//! its duration, by this process's own clock.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::Api;
use kube::api::PostParams;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use crate::clock::Clock;
use crate::fence::Term;
use crate::options::Election;
use crate::{Error, Options};

pub(crate) struct Elector {
    api: Api<Lease>,
    flags: Election,
    identity: String,
    clock: Clock,
    term: Term,
    rival: Option<Rival>,
}

/// Another holder, as last seen.
struct Rival {
    identity: String,
    version: Option<String>,
    silent_at: Instant,
}

enum Standing {
    Leader,
    Follower(String),
}

impl Elector {
    pub(crate) fn new(client: &kube::Client, options: &Options, clock: Clock) -> Self {
        // Two replicas can share a host name.
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "scaleproof-autoscaler".into());
        Self {
            api: Api::namespaced(client.clone(), &options.namespace),
            flags: options.election.clone(),
            identity: format!("{host}_{:016x}", fastrand::u64(..)),
            clock,
            term: Term::expired(),
            rival: None,
        }
    }

    pub(crate) fn term(&self) -> Term {
        self.term.clone()
    }

    /// Takes the Lease and keeps it, until `finished` says whether the work has come to rest.
    pub(crate) async fn serve(
        mut self,
        stop: CancellationToken,
        elected: oneshot::Sender<()>,
        finished: oneshot::Receiver<bool>,
    ) -> Result<(), Error> {
        if stop.run_until_cancelled(self.acquire()).await.transpose()?.is_none() {
            return Ok(());
        }
        elected.send(()).ok();
        let is_at_rest = tokio::select! {
            biased;
            lost = self.keep() => return Err(lost),
            is_at_rest = finished => is_at_rest == Ok(true),
        };
        // A call that is still in flight gets the Lease's time to land.
        if is_at_rest {
            self.release().await;
        }
        Ok(())
    }

    /// Returns once this process is the leader.
    async fn acquire(&mut self) -> Result<(), Error> {
        let mut announced = None;
        loop {
            match timeout(self.flags.renew_deadline, self.claim()).await {
                Ok(Ok(Standing::Leader)) => {
                    info!(identity = self.identity, "leading");
                    return Ok(());
                }
                Ok(Err(kube::Error::Api(status))) if status.code == 403 => {
                    return Err(Error::LeaseDenied(status.message));
                }
                Ok(Ok(Standing::Follower(leader))) => {
                    if announced.replace(leader.clone()).as_ref() != Some(&leader) {
                        info!(leader, "standing by");
                    }
                }
                Ok(Err(error)) => warn!(%error, "cannot take the Lease"),
                Err(error) => warn!(%error, "cannot take the Lease"),
            }
            sleep(self.flags.retry_period.mul_f64(1.0 + fastrand::f64() / 5.0)).await;
        }
    }

    /// Returns once it is the leader no more.
    async fn keep(&mut self) -> Error {
        loop {
            let end = self.term.end();
            let renewal = async {
                sleep(self.flags.retry_period).await;
                self.claim().await
            };
            let why = match timeout_at(end, renewal).await {
                Ok(Ok(Standing::Leader)) => continue,
                Ok(Err(error)) => {
                    warn!(%error, "cannot renew the Lease");
                    continue;
                }
                Ok(Ok(Standing::Follower(leader))) => format!("{leader} holds it"),
                Err(_) => "it was not renewed in time".to_owned(),
            };
            self.term.set_end(Instant::now());
            return Error::LostLease(why);
        }
    }

    /// Lets the next leader begin without waiting.
    async fn release(self) {
        self.term.set_end(Instant::now());
        let release = async {
            let mut lease = self.api.get(&self.flags.lease_name).await?;
            let spec = lease.spec.get_or_insert_default();
            if spec.holder_identity.as_ref() == Some(&self.identity) {
                spec.holder_identity = Some(String::new());
                self.api.replace(&self.flags.lease_name, &PostParams::default(), &lease).await?;
            }
            Ok::<_, kube::Error>(())
        };
        if !matches!(timeout(self.flags.retry_period, release).await, Ok(Ok(()))) {
            warn!("cannot release the Lease, which will run out instead");
        }
    }

    /// Takes or renews the Lease, unless a rival may still be acting. The write fails if anyone
    /// has written since the read.
    async fn claim(&mut self) -> kube::Result<Standing> {
        let (began, name) = (Instant::now(), self.flags.lease_name.clone());
        let found = self.api.get_opt(&name).await?;
        if let Some(rival) = self.observe(found.as_ref()) {
            return Ok(Standing::Follower(rival));
        }
        let mut lease = found.clone().unwrap_or_default();
        lease.metadata.name = Some(name.clone());
        let (spec, now) = (lease.spec.get_or_insert_default(), Some(MicroTime(self.clock.now())));
        if spec.holder_identity.replace(self.identity.clone()).as_ref() != Some(&self.identity) {
            spec.acquire_time = now.clone();
            spec.lease_transitions =
                Some(spec.lease_transitions.map_or(0, |n| n.saturating_add(1)));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(self.flags.lease_duration.as_secs_f64().ceil() as i32);
        match found {
            Some(_) => self.api.replace(&name, &PostParams::default(), &lease).await?,
            None => self.api.create(&PostParams::default(), &lease).await?,
        };
        self.term.set_end(began + self.flags.renew_deadline);
        Ok(Standing::Leader)
    }

    /// The rival that may still be acting. One whose Lease was deleted may be, too.
    fn observe(&mut self, lease: Option<&Lease>) -> Option<String> {
        if let Some(Lease { metadata, spec }) = lease {
            let spec = spec.clone().unwrap_or_default();
            let holder = spec.holder_identity.filter(|id| !id.is_empty() && *id != self.identity);
            let lasts = spec.lease_duration_seconds.and_then(|seconds| seconds.try_into().ok());
            let lasts = lasts.map_or(self.flags.lease_duration, Duration::from_secs);
            let version = metadata.resource_version.clone();
            let unchanged = self.rival.take().filter(|rival| rival.version == version);
            let silent_at = Instant::now() + lasts;
            self.rival =
                unchanged.or(holder.map(|identity| Rival { identity, version, silent_at }));
        }
        let rival = self.rival.as_ref().filter(|rival| Instant::now() < rival.silent_at)?;
        Some(rival.identity.clone())
    }
}
