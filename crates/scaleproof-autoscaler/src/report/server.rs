//! The HTTP port: `/health-check`, `/metrics` and `/plan`.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use clap::ValueEnum;
use http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use http::{Response, StatusCode, Uri};
use http_body_util::Full;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::text::encode;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use super::Monitor;
use crate::options::Address;
use crate::outlook::Format;

const TEXT: &str = "text/plain; charset=utf-8";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// A connection serves one request, and gets this long for it.
const LONGEST_EXCHANGE: Duration = Duration::from_secs(30);

pub(crate) async fn listen(Address { host, port }: &Address) -> io::Result<TcpListener> {
    let every_interface: [SocketAddr; 2] =
        [(Ipv6Addr::UNSPECIFIED, *port).into(), (Ipv4Addr::UNSPECIFIED, *port).into()];
    let listener = match host {
        Some(host) => TcpListener::bind((host.as_str(), *port)).await?,
        None => TcpListener::bind(&every_interface[..]).await?,
    };
    info!(address = %listener.local_addr()?, "listening");
    Ok(listener)
}

pub(crate) async fn serve(listener: TcpListener, monitor: Arc<Monitor>) {
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                warn!(%error, "cannot accept a connection");
                sleep(Duration::from_secs(1)).await;
                continue;
            }
        };
        let monitor = monitor.clone();
        let service = service_fn(move |request: http::Request<_>| {
            let (status, media_type, body) = answer(&monitor, request.uri());
            let response = Response::builder().status(status).header(CONTENT_TYPE, media_type);
            let response = response.header(X_CONTENT_TYPE_OPTIONS, "nosniff");
            let response = response.body(Full::<Bytes>::from(body)).unwrap_or_default();
            async { Ok::<_, Infallible>(response) }
        });
        let exchange =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
        tokio::spawn(timeout(LONGEST_EXCHANGE, exchange));
    }
}

type Answer = (StatusCode, &'static str, String);

fn answer(monitor: &Monitor, uri: &Uri) -> Answer {
    match uri.path() {
        "/health-check" => match monitor.ailment() {
            None => (StatusCode::OK, TEXT, "OK".to_owned()),
            Some(ailment) => (StatusCode::INTERNAL_SERVER_ERROR, TEXT, format!("Error: {ailment}")),
        },
        "/metrics" => {
            let mut body = String::new();
            match encode(&mut body, &monitor.registry) {
                Ok(()) => (StatusCode::OK, OPEN_METRICS, body),
                Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, TEXT, error.to_string()),
            }
        }
        "/plan" => plan(monitor, uri.query().unwrap_or_default()),
        _ => (StatusCode::NOT_FOUND, TEXT, "there are /health-check, /metrics and /plan\n".into()),
    }
}

fn plan(monitor: &Monitor, query: &str) -> Answer {
    if !monitor.serves_plan {
        return (
            StatusCode::NOT_FOUND,
            TEXT,
            "the plan is served with --dry-run or --serve-plan\n".into(),
        );
    }
    let output = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "output");
    let Ok(format) = output.map_or(Ok(Format::Table), |(_, name)| Format::from_str(&name, true))
    else {
        return (StatusCode::BAD_REQUEST, TEXT, "output is table, json or yaml\n".into());
    };
    let scan = monitor.latest.lock().scan.clone();
    match scan.as_ref().and_then(|scan| scan.outlook.as_ref()).map(|outlook| outlook.render(format))
    {
        Some(Ok(body)) if format == Format::Json => (StatusCode::OK, "application/json", body),
        Some(Ok(body)) => (StatusCode::OK, TEXT, body),
        Some(Err(error)) => (StatusCode::INTERNAL_SERVER_ERROR, TEXT, error.to_string()),
        None => {
            (StatusCode::SERVICE_UNAVAILABLE, TEXT, "this process has made no plan yet\n".into())
        }
    }
}
