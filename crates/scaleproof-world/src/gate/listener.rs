//! The gate on loopback, for subjects that run as processes.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use http::{Method, Request, Response};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use super::{Body, Credentials, Door, Gate, ReplyLost};
use crate::trace::Event;

/// The same limit as a real API server's.
const LARGEST_REQUEST: usize = 3 << 20;

/// A gate's two sockets. They close when this is dropped.
#[derive(Debug)]
pub struct Listeners {
    kubernetes: SocketAddr,
    aws: SocketAddr,
    _accepting: JoinSet<()>,
}

impl Listeners {
    /// Opens a gate on two free loopback ports.
    pub async fn open(gate: &Gate, credentials: &Credentials) -> io::Result<Self> {
        let mut accepting = JoinSet::new();
        let mut listen = async |door, tls| {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
            let address = listener.local_addr()?;
            accepting.spawn(accept(listener, gate.clone(), door, tls));
            io::Result::Ok(address)
        };
        // Go's Kubernetes client sends no token over plain HTTP.
        let kubernetes = listen(Door::Kubernetes, Some(credentials.tls.clone())).await?;
        let aws = listen(Door::Aws, None).await?;
        Ok(Self { kubernetes, aws, _accepting: accepting })
    }

    /// The address of the Kubernetes API.
    pub fn kubernetes_url(&self) -> String {
        format!("https://{}", self.kubernetes)
    }

    /// The address of every AWS service. It is also a proxy that refuses and reports every host.
    pub fn aws_url(&self) -> String {
        format!("http://{}", self.aws)
    }
}

async fn accept(listener: TcpListener, gate: Gate, door: Door, tls: Option<TlsAcceptor>) {
    let mut connections = JoinSet::new();
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
            Err(error) => {
                gate.world.record(Event::Unsupported(format!("one more connection ({error})")));
                return;
            }
        };
        // Without this, a small reply can wait 40 ms for an acknowledgement.
        stream.set_nodelay(true).ok();
        let (gate, tls) = (gate.clone(), tls.clone());
        while connections.try_join_next().is_some() {}
        connections.spawn(async move {
            match tls {
                None => serve(stream, gate, door).await,
                Some(tls) => {
                    if let Ok(stream) = tls.accept(stream).await {
                        serve(stream, gate, door).await;
                    }
                }
            }
        });
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    gate: Gate,
    door: Door,
) {
    let service = service_fn(move |request| answer(gate.clone(), door, request));
    // A connection that breaks is the subject's business, or the gate's own doing.
    auto::Builder::new(TokioExecutor::new())
        .serve_connection(TokioIo::new(stream), service)
        .await
        .ok();
}

async fn answer(
    gate: Gate,
    door: Door,
    request: Request<Incoming>,
) -> Result<Response<Body>, ReplyLost> {
    let (parts, body) = request.into_parts();
    if let Some(host) = parts.uri.authority()
        && (parts.method == Method::CONNECT || host.host() != "127.0.0.1")
    {
        return Ok(gate.refuse(format!("a request to another host, {}", host.host())));
    }
    match Limited::new(body, LARGEST_REQUEST).collect().await {
        Ok(body) => gate.handle(door, Request::from_parts(parts, body.to_bytes())).await,
        Err(error) if error.is::<http_body_util::LengthLimitError>() => {
            Ok(gate.refuse(format!("a request of more than {LARGEST_REQUEST} bytes")))
        }
        Err(_) => Err(ReplyLost),
    }
}
