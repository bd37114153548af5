//! Running against the configured cluster and AWS account, until a signal comes.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use aws_config::BehaviorVersion;
use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_http_client::Connector;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_runtime_api::client::http::{
    HttpConnectorSettings, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use kube::config::{KubeConfigOptions, Kubeconfig};
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::{Level, error};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::Outcome;
use crate::options::{LogFormat, Service};
use crate::report::{Monitor, listen, serve};
use crate::{Aside, Connections, Options, Planner, operate};

const DEBUG_FROM_VERBOSITY: u32 = 5;
/// Longer than any watch lasts.
const LONGEST_SILENCE: Duration = Duration::from_secs(280);

pub(super) fn main(options: Options) -> ExitCode {
    start_log(&options.service);
    let outcome = in_runtimes(options);
    outcome.inspect_err(|error| error!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// The loop and the watches share a thread, so that a plan can borrow the caches. What must answer
/// on time has another.
fn in_runtimes(options: Options) -> Outcome {
    let main = Builder::new_current_thread().enable_all().build()?;
    let aside = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let outcome = main.block_on(run(options, aside.handle()));
    [main, aside].into_iter().for_each(Runtime::shutdown_background);
    outcome
}

/// Libraries log only their warnings: at lower levels they print requests and credentials' ids.
fn start_log(flags: &Service) {
    let own = if flags.verbosity >= DEBUG_FROM_VERBOSITY { Level::DEBUG } else { Level::INFO };
    let levels = Targets::new().with_default(Level::WARN).with_target("scaleproof", own);
    let log = tracing_subscriber::fmt()
        .with_max_level(own)
        .with_writer(std::io::stderr)
        .with_target(false);
    match flags.logging_format {
        LogFormat::Text => log.finish().with(levels).init(),
        LogFormat::Json => log.json().flatten_event(true).finish().with(levels).init(),
    }
}

async fn run(options: Options, aside: &Handle) -> Outcome {
    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::quit()] {
        let (mut signals, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move { signals.recv().await.map(|()| stop.cancel()) });
    }
    let address = options.service.address.clone();
    let listener = aside.spawn(async move { listen(&address).await }).await?;
    let listener = listener.map_err(|error| format!("cannot listen on --address: {error}"))?;
    let monitor = Arc::new(Monitor::new(&options));
    aside.spawn(serve(listener, monitor.clone()));
    match stop.run_until_cancelled(connect(&options, aside)).await {
        Some(connected) => {
            let (connections, aside) = connected?;
            Ok(operate(options, connections, Some(aside), Planner, monitor, stop).await?)
        }
        None => Ok(()),
    }
}

async fn connect(options: &Options, aside: &Handle) -> Outcome<(Connections, Aside)> {
    let mut kube = match options.kubeconfig.as_ref().filter(|path| !path.is_empty()) {
        Some(path) => {
            let file = Kubeconfig::read_from(path)?;
            kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await?
        }
        None => kube::Config::infer().await?,
    };
    // A refused eviction is a 429, which the drain retries at its own pace.
    kube.default_retry = false;
    kube.read_timeout = Some(LONGEST_SILENCE);
    let config = kube.clone();
    let aside =
        Aside { runtime: aside.clone(), kube: aside.spawn(async { config.try_into() }).await?? };
    let connections = Connections {
        kube: kube.try_into()?,
        aws: aws_config::defaults(BehaviorVersion::latest())
            .http_client(http_client())
            .load()
            .await,
        started_at: jiff::Timestamp::now(),
    };
    Ok((connections, aside))
}

/// Follows `HTTPS_PROXY` and `NO_PROXY`. Each set of timeouts has one pool of connections.
fn http_client() -> SharedHttpClient {
    let pools = Mutex::new(std::collections::BTreeMap::<[Option<Duration>; 2], _>::new());
    http_client_fn(move |settings: &HttpConnectorSettings, _| {
        let new_pool = || {
            let connector = Connector::builder().connector_settings(settings.clone());
            let connector =
                connector.sleep_impl(TokioSleep::new()).proxy_config(ProxyConfig::from_env());
            SharedHttpConnector::new(
                connector.tls_provider(Provider::Rustls(CryptoMode::Ring)).build(),
            )
        };
        let timeouts = [settings.connect_timeout(), settings.read_timeout()];
        pools.lock().entry(timeouts).or_insert_with(new_pool).clone()
    })
}
