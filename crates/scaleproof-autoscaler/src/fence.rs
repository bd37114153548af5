//! The check that every write passes just before it is sent.
//!
//! A process that was paused wakes with its timers overdue, and any task may run first. So losing
//! the Lease cannot rest on the elector being the one.

use std::sync::Arc;
use std::time::Duration;

use kube::client::Body;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};
use tower::BoxError;

/// Longer than the minute after which the API server gives up a request.
pub(crate) const LONGEST_CALL: Duration = Duration::from_secs(90);

#[derive(Debug, Clone)]
pub(crate) enum Fence {
    Open,
    /// In a dry run.
    Shut,
    Leased(Term),
}

/// When the right to write ends, unless the Lease is renewed. Clones share it.
#[derive(Debug, Clone)]
pub(crate) struct Term(Arc<Mutex<Instant>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("this process may not write")]
pub(crate) struct Fenced;

impl Term {
    pub(crate) fn expired() -> Self {
        Self(Arc::new(Mutex::new(Instant::now())))
    }

    pub(crate) fn end(&self) -> Instant {
        *self.0.lock()
    }

    pub(crate) fn set_end(&self, end: Instant) {
        *self.0.lock() = end;
    }
}

impl Fence {
    pub(crate) fn check(&self) -> Result<(), Fenced> {
        match self {
            Self::Open => Ok(()),
            Self::Leased(term) if Instant::now() < term.end() => Ok(()),
            _ => Err(Fenced),
        }
    }

    /// A client whose writes pass the fence, and whose calls do not wait for ever.
    pub(crate) fn around(&self, client: kube::Client) -> kube::Client {
        let (fence, namespace) = (self.clone(), client.default_namespace().to_owned());
        let service = tower::service_fn(move |request: http::Request<Body>| {
            let (fence, client) = (fence.clone(), client.clone());
            async move {
                if !request.method().is_safe() {
                    fence.check()?;
                }
                Ok::<_, BoxError>(timeout(LONGEST_CALL, client.send(request)).await??)
            }
        });
        kube::Client::new(service, namespace)
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn writes_end_with_the_term_though_no_elector_has_run() {
        let server = tower::service_fn(async |_: http::Request<Body>| {
            Ok::<_, Infallible>(http::Response::new(Body::empty()))
        });
        let term = Term::expired();
        let client = Fence::Leased(term.clone()).around(kube::Client::new(server, "default"));
        let passes = async |method| {
            let request = http::Request::builder().method(method).body(Body::empty()).unwrap();
            client.send(request).await.is_ok()
        };
        term.set_end(Instant::now() + Duration::from_secs(10));
        assert!(passes("PUT").await);
        tokio::time::advance(Duration::from_secs(10)).await;
        assert_eq!((passes("PUT").await, passes("GET").await), (false, true));
    }
}
