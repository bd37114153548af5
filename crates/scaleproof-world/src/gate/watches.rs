//! Interfering with the watches that are open.

use futures::StreamExt;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Body;

/// The watches that go through a gate.
#[derive(Debug, Default)]
pub struct Watches {
    dropped: Mutex<CancellationToken>,
    behind: watch::Sender<bool>,
}

impl Watches {
    /// Ends those that are open, and loses the events that they were behind by.
    pub fn drop_all(&self) {
        std::mem::take(&mut *self.dropped.lock()).cancel();
    }

    /// While they are behind, they deliver nothing. Afterwards they deliver it all.
    pub fn set_behind(&self, behind: bool) {
        self.behind.send_replace(behind);
    }

    pub(super) fn carry(&self, events: Body) -> Body {
        let behind = self.behind.subscribe();
        let events = BodyStream::new(events).then(move |event| {
            let mut behind = behind.clone();
            async move {
                drop(behind.wait_for(|behind| !behind).await);
                event
            }
        });
        let dropped = self.dropped.lock().clone().cancelled_owned();
        StreamBody::new(events.take_until(dropped)).boxed_unsync()
    }
}
