//! Runs the reference autoscaler against the configured cluster and AWS account.

use std::error::Error;
use std::process::ExitCode;

use aws_config::BehaviorVersion;
use aws_smithy_http_client::tls::{Provider, rustls_provider::CryptoMode};
use clap::Parser;
use kube::config::{KubeConfigOptions, Kubeconfig};
use scaleproof_autoscaler::{Connections, Options, run};
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let options = Options::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    match run_until_signalled(options).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Work in flight is dropped, not awaited: the next start lifts whatever it left behind.
async fn run_until_signalled(options: Options) -> Result<(), Box<dyn Error>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let autoscaler = async {
        let connections = connect(&options).await?;
        match run(options, connections).await? {}
    };
    tokio::select! {
        biased;
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        failure = autoscaler => failure,
    }
}

async fn connect(options: &Options) -> Result<Connections, Box<dyn Error>> {
    let mut kube = match &options.kubeconfig {
        Some(path) => {
            let file = Kubeconfig::read_from(path)?;
            kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await?
        }
        None => kube::Config::infer().await?,
    };
    // A refused eviction is a 429, which the drain retries at its own pace.
    kube.default_retry = false;
    let http = aws_smithy_http_client::Builder::new()
        .tls_provider(Provider::Rustls(CryptoMode::Ring))
        .build_https();
    Ok(Connections {
        kube: kube.try_into()?,
        aws: aws_config::defaults(BehaviorVersion::latest()).http_client(http).load().await,
        started_at: jiff::Timestamp::now(),
    })
}
