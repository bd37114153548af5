//! Ctrl-C, and the other signals that end a run early.

use std::{io, thread};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Tells scenarios under way to kill their subjects and stop. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(CancellationToken);

impl Interrupt {
    /// An interrupt that SIGINT, SIGTERM, SIGHUP and SIGQUIT raise, in place of ending the process.
    ///
    /// Subjects have process groups of their own, so nothing but the harness would stop them.
    pub fn on_signals() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let kinds = [
            SignalKind::interrupt(),
            SignalKind::terminate(),
            SignalKind::hangup(),
            SignalKind::quit(),
        ];
        let mut signals = runtime
            .block_on(async { kinds.map(signal).into_iter().collect::<io::Result<Vec<_>>>() })?;
        let interrupt = Self::default();
        let token = interrupt.0.clone();
        thread::Builder::new().name("signals".to_owned()).spawn(move || {
            runtime.block_on(futures::future::select_all(
                signals.iter_mut().map(|signal| Box::pin(signal.recv())),
            ));
            token.cancel();
        })?;
        Ok(interrupt)
    }

    /// Whether it has been raised.
    pub fn is_raised(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Runs `work`, unless the interrupt comes first.
    pub(crate) async fn unless_raised<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.0.run_until_cancelled(work).await
    }
}
