//! Watching and disturbing one process's calls to Kubernetes.

use std::sync::Arc;
use std::time::Duration;

use kube::client::Body;
use parking_lot::Mutex;
use tokio::time::Instant;
use tower::BoxError;

pub enum Treatment {
    Pass,
    Refuse(u16),
    /// The call goes through, and its reply's body never comes.
    Silence,
}

/// Each call as `METHOD URI`, with the time since the tap was made. Clones share them.
#[derive(Clone, Default)]
pub struct Calls(Arc<Mutex<Vec<(Duration, String)>>>);

impl Calls {
    pub fn tap(
        &self,
        client: kube::Client,
        treat: impl Fn(Duration, &str) -> Treatment + Clone + Send + 'static,
    ) -> kube::Client {
        let (calls, began) = (self.clone(), Instant::now());
        let service = tower::service_fn(move |request: http::Request<Body>| {
            let call = format!("{} {}", request.method(), request.uri());
            let (client, treatment) = (client.clone(), treat(began.elapsed(), &call));
            calls.0.lock().push((began.elapsed(), call));
            async move {
                use http_body_util::{BodyExt, Full, StreamBody};
                Ok::<_, BoxError>(match treatment {
                    Treatment::Pass => client
                        .send(request)
                        .await?
                        .map(|body| body.map_err(BoxError::from).boxed_unsync()),
                    Treatment::Refuse(code) => {
                        let status = serde_json::json!({"kind": "Status", "status": "Failure", "code": code});
                        let body =
                            Full::from(status.to_string()).map_err(BoxError::from).boxed_unsync();
                        http::Response::builder().status(code).body(body)?
                    }
                    Treatment::Silence => client
                        .send(request)
                        .await?
                        .map(|_| StreamBody::new(futures::stream::pending()).boxed_unsync()),
                })
            }
        });
        kube::Client::new(service, "default")
    }

    /// The seconds at which the calls were made that `wanted` picks.
    pub fn times(&self, wanted: impl Fn(&str) -> bool) -> Vec<f64> {
        let calls = self.0.lock();
        calls.iter().filter(|(_, call)| wanted(call)).map(|(at, _)| at.as_secs_f64()).collect()
    }
}
