//! A subject inside the harness: the real Kubernetes and AWS clients, with the gate as their transport.

use std::sync::Arc;
use std::time::SystemTime;

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_async::time::TimeSource;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::retry::RetryConfig;
use clap::Parser;
use futures::future::LocalBoxFuture;
use http::header::AUTHORIZATION;
use http_body_util::BodyExt;
use jiff::Timestamp;
use scaleproof_world::Clock;
use scaleproof_world::cloud::REGION;
use scaleproof_world::gate::{Door, Gate};
use tokio::task::JoinHandle;
use tower::BoxError;

use super::{Exit, Subject};
use crate::profile::Values;

pub(super) type Program = Arc<dyn Fn(Wiring) -> LocalBoxFuture<'static, String> + Send + Sync>;

/// What an in-memory subject starts with.
pub struct Wiring {
    /// Its command line, from its profile, with its name first.
    pub argv: Vec<String>,
    /// A client for the cluster.
    pub kube: kube::Client,
    /// Configuration for AWS clients. The SDK shares one retry budget across the process, so a
    /// client that retries needs a `retry_partition` of its own for a seed to replay.
    pub aws: SdkConfig,
    /// The date and time in the world. From here on, time is tokio's.
    pub started_at: Timestamp,
}

pub(super) async fn reference(wiring: Wiring) -> String {
    let Wiring { argv, kube, aws, started_at } = wiring;
    match scaleproof_autoscaler::Options::try_parse_from(argv) {
        Ok(options) => {
            let Err(error) = scaleproof_autoscaler::run(
                options,
                scaleproof_autoscaler::Connections { kube, aws, started_at },
            )
            .await;
            error.to_string()
        }
        Err(error) => error.to_string(),
    }
}

pub(crate) struct Task(JoinHandle<String>);

impl Task {
    pub(super) fn start(
        program: &Program,
        subject: &Subject,
        gate: &Gate,
        clock: Clock,
        values: Values<'_>,
    ) -> Self {
        let secret = subject.credentials.secret();
        let wiring = Wiring {
            argv: [subject.name().to_owned()]
                .into_iter()
                .chain(subject.arguments(&values))
                .collect(),
            kube: kube_client(gate.clone(), secret),
            aws: aws_config(gate.clone(), secret, clock),
            started_at: clock.now(),
        };
        Self(tokio::task::spawn_local(program(wiring)))
    }

    pub(super) async fn exited(&mut self) -> Exit {
        Exit { code: None, how: (&mut self.0).await.unwrap_or_else(|panic| panic.to_string()) }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

fn kube_client(gate: Gate, secret: &str) -> kube::Client {
    let bearer = format!("Bearer {secret}");
    let service = tower::service_fn(move |request: http::Request<kube::client::Body>| {
        let (gate, bearer) = (gate.clone(), bearer.clone());
        async move {
            let (mut parts, body) = request.into_parts();
            parts.headers.insert(AUTHORIZATION, bearer.try_into()?);
            let request = http::Request::from_parts(parts, body.collect().await?.to_bytes());
            Ok::<_, BoxError>(gate.handle(Door::Kubernetes, request).await?)
        }
    });
    kube::Client::new(service, "default")
}

fn aws_config(gate: Gate, secret: &str, clock: Clock) -> SdkConfig {
    let connector = SharedHttpConnector::new(GateConnector(gate));
    SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(REGION))
        .endpoint_url("http://gate.invalid")
        .credentials_provider(SharedCredentialsProvider::new(Credentials::new(
            secret,
            "unused",
            None,
            None,
            "scaleproof",
        )))
        .http_client(http_client_fn(move |_, _| connector.clone()))
        .retry_config(RetryConfig::standard())
        .sleep_impl(TokioSleep::new())
        .time_source(WorldTime(clock))
        .build()
}

#[derive(Clone, Debug)]
struct GateConnector(Gate);

impl HttpConnector for GateConnector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let gate = self.0.clone();
        let exchange = async move {
            let (parts, body) = request.try_into_http1x()?.into_parts();
            let request =
                http::Request::from_parts(parts, body.bytes().unwrap_or_default().to_vec().into());
            let (parts, body) = gate.handle(Door::Aws, request).await?.into_parts();
            let body = SdkBody::from(body.collect().await?.to_bytes());
            Ok::<_, BoxError>(HttpResponse::try_from(http::Response::from_parts(parts, body))?)
        };
        HttpConnectorFuture::new(async move { exchange.await.map_err(ConnectorError::io) })
    }
}

#[derive(Debug)]
struct WorldTime(Clock);

impl TimeSource for WorldTime {
    fn now(&self) -> SystemTime {
        self.0.now().into()
    }
}
