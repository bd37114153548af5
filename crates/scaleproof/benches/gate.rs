//! The time of a whole call through the gate's sockets, with the client's work and the embedded
//! world's. What the gate adds is less than that.

#![allow(clippy::unwrap_used, missing_docs, reason = "a benchmark's helpers fail the benchmark")]

use std::time::Instant;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Node;
use kube::config::{KubeConfigOptions, Kubeconfig};
use scaleproof::kubeconfig;
use scaleproof_world::cloud::InstanceType;
use scaleproof_world::gate::{Credentials, Gate, LOOPBACK, Listeners};
use scaleproof_world::staging::GroupSpec;
use scaleproof_world::trace::GroupFact;
use scaleproof_world::{Backends, Clock, Pace, World};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const CALLS: usize = 10_000;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let world = World::new(
        Clock::starting_at(Timestamp::now()),
        Pace::compressed(1),
        1,
        Backends::default(),
    );
    let size = GroupFact { name: "general".into(), min: 0, max: 10, desired: 10 };
    world.add_group(GroupSpec::new(size, InstanceType::named("m5.xlarge").unwrap())).await.unwrap();
    let credentials = Credentials::generate().unwrap();
    let listeners =
        Listeners::open(&Gate::new(world, credentials.secret()), &credentials).await.unwrap();

    let file =
        Kubeconfig::from_yaml(&kubeconfig::text(&listeners.kubernetes_url(LOOPBACK), &credentials));
    let mut config =
        kube::Config::from_custom_kubeconfig(file.unwrap(), &KubeConfigOptions::default())
            .await
            .unwrap();
    config.proxy_url = None;
    let nodes = kube::Api::<Node>::all(config.try_into().unwrap());
    time("get a node", async || drop(nodes.get("general-1").await.unwrap())).await;
    let mut node = nodes.get("general-1").await.unwrap();
    time("update a node", async || {
        let spec = node.spec.get_or_insert_default();
        spec.unschedulable = Some(spec.unschedulable != Some(true));
        node = nodes.replace("general-1", &Default::default(), &node).await.unwrap();
    })
    .await;

    let mut aws = TcpStream::connect(listeners.aws_url(LOOPBACK).trim_start_matches("http://"))
        .await
        .unwrap();
    let request = format!(
        "GET /?Action=DescribeAutoScalingGroups HTTP/1.1\r\nhost: gate\r\nauthorization: x Credential={}/d/r/autoscaling/x\r\n\r\n",
        credentials.secret()
    );
    time("describe the groups", async || {
        aws.write_all(request.as_bytes()).await.unwrap();
        let mut reply = Vec::with_capacity(1 << 14);
        while !reply.ends_with(b"</DescribeAutoScalingGroupsResponse>") {
            assert!(
                aws.read_buf(&mut reply).await.unwrap() > 0 && reply.starts_with(b"HTTP/1.1 200")
            );
        }
    })
    .await;
}

async fn time(what: &str, mut call: impl AsyncFnMut()) {
    let mut times = Vec::new();
    for _ in 0..CALLS {
        let began = Instant::now();
        call().await;
        times.push(began.elapsed());
    }
    times.sort();
    println!(
        "{what}: median {:.0?}, 99th percentile {:.0?}",
        times[CALLS / 2],
        times[CALLS * 99 / 100]
    );
}
