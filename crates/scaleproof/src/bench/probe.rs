//! What can be learnt of a subject's process: from the kernel, and from its own metrics.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use procfs::net::TcpState;
use procfs::process::{FDTarget, Process};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

const PREFIX: &str = "cluster_autoscaler_";
const LONGEST_SCRAPE: Duration = Duration::from_secs(20);
const LARGEST_SCRAPE: u64 = 16 << 20;

pub(super) struct Probe(Process);

/// Cluster Autoscaler's metrics, by name and labels as they are written, without the prefix.
#[derive(Clone, Default)]
pub(super) struct Metrics(BTreeMap<String, f64>);

impl Probe {
    pub fn new(id: u32) -> Option<Self> {
        Process::new(id.try_into().ok()?).ok().map(Self)
    }

    /// The scheduler counts nanoseconds, but only for threads that are still there. The process's own
    /// count has them all, in hundredths of a second.
    pub fn cpu(&self) -> Duration {
        let threads = self.0.tasks().into_iter().flatten().flatten();
        let exact =
            threads.filter_map(|thread| thread.schedstat().ok()).map(|stat| stat.sum_exec_runtime);
        let ticks = self.0.stat().map_or(0, |stat| stat.utime + stat.stime);
        let coarse = Duration::from_secs_f64(ticks as f64 / procfs::ticks_per_second() as f64);
        Duration::from_nanos(exact.sum()).max(coarse)
    }

    /// The most resident memory that it has had, in bytes.
    pub fn peak_memory(&self) -> u64 {
        self.0.status().ok().and_then(|status| status.vmhwm).unwrap_or(0) << 10
    }

    /// From the first port of its own that serves them.
    pub async fn metrics(&self) -> Option<Metrics> {
        for port in self.ports() {
            if let Ok(Some(metrics)) = timeout(LONGEST_SCRAPE, scrape(port)).await {
                return Some(metrics);
            }
        }
        None
    }

    fn ports(&self) -> Vec<u16> {
        let files = self.0.fd().into_iter().flatten().flatten();
        let sockets: Vec<_> = files.map(|file| file.target).collect();
        let tables = [self.0.tcp(), self.0.tcp6()].into_iter().flatten().flatten();
        let own = tables.filter(|entry| {
            entry.state == TcpState::Listen && sockets.contains(&FDTarget::Socket(entry.inode))
        });
        own.map(|entry| entry.local_address.port()).collect()
    }
}

async fn scrape(port: u16) -> Option<Metrics> {
    let (mut stream, mut page) =
        (TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.ok()?, String::new());
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").await.ok()?;
    stream.take(LARGEST_SCRAPE).read_to_string(&mut page).await.ok()?;
    let samples = page.lines().filter_map(|line| {
        let (name, value) = line.strip_prefix(PREFIX)?.rsplit_once(' ')?;
        Some((name.to_owned(), value.parse().ok()?))
    });
    Some(Metrics(samples.collect())).filter(|metrics| !metrics.0.is_empty())
}

impl Metrics {
    fn get(&self, name: &str) -> f64 {
        self.0.get(name).copied().unwrap_or(0.0)
    }

    pub fn loops(&self) -> usize {
        self.get(r#"function_duration_seconds_count{function="main"}"#) as usize
    }

    pub fn loop_seconds(&self) -> f64 {
        self.get(r#"function_duration_seconds_sum{function="main"}"#)
    }

    pub fn ready_nodes(&self) -> usize {
        self.get(r#"nodes_count{state="ready"}"#) as usize
    }

    pub fn unneeded_nodes(&self) -> usize {
        self.get("unneeded_nodes_count") as usize
    }

    /// The nodes that it has a reason to keep, if only that they have not been unneeded for long.
    pub fn examined_nodes(&self) -> usize {
        let kept = self.0.iter().filter(|(name, _)| name.starts_with("unremovable_nodes_count"));
        self.unneeded_nodes().max(kept.map(|(_, count)| *count as usize).sum())
    }
}
