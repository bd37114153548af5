//! Feeds bytes to the parsers that are our own, and panics if one misbehaves.
//!
//! The first word of an input chooses the parser. Selectors, patches and query forms go through the
//! gate into a small world, so that what acts on them is tried too.

#![allow(clippy::unwrap_used, reason = "a panic is how a fuzzer is told")]

use bytes::Bytes;
use http::Request;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http_body_util::BodyExt;
use jiff::Timestamp;
use scaleproof_fit::{format_duration, parse_duration, parse_milli, parse_quantity};
use scaleproof_world::cloud::InstanceType;
use scaleproof_world::gate::{Door, Gate};
use scaleproof_world::staging::{GroupSpec, WorkloadSpec};
use scaleproof_world::trace::GroupFact;
use scaleproof_world::{Backends, Clock, Pace, World};

const SECRET: &str = "the-secret";
const NODE: &str = "/api/v1/nodes/general-1";

/// Returns whether the parser took the input.
pub fn feed(input: &[u8]) -> bool {
    let input = String::from_utf8_lossy(input);
    let (parser, text) = input.trim_end_matches('\n').split_once(' ').unwrap_or_default();
    match parser {
        "quantity" => quantity(text),
        "duration" => duration(text),
        "selector" => kubernetes(Request::get(format!("/api/v1/pods?limit=1&{text}")), ""),
        "merge-patch" | "json-patch" | "strategic-merge-patch" => {
            let media_type = format!("application/{parser}+json");
            kubernetes(Request::patch(NODE).header(CONTENT_TYPE, media_type), text)
        }
        "autoscaling" | "ec2" => {
            let signature = format!("x Credential={SECRET}/d/r/{parser}/x");
            call(Door::Aws, Request::post("/").header(AUTHORIZATION, signature), text)
        }
        _ => false,
    }
}

fn quantity(text: &str) -> bool {
    let Ok(whole) = parse_quantity(text) else { return false };
    assert_eq!(parse_quantity(&whole.to_string()).ok(), Some(whole));
    if let Some(milli) = parse_milli(text).ok().filter(|milli| milli.abs() < i64::MAX) {
        assert_eq!(milli.unsigned_abs().div_ceil(1000), whole.unsigned_abs());
    }
    true
}

fn duration(text: &str) -> bool {
    let Ok(duration) = parse_duration(text) else { return false };
    let written = format_duration(duration);
    assert_eq!(parse_duration(&written).map(format_duration).ok(), Some(written));
    true
}

fn kubernetes(request: http::request::Builder, body: &str) -> bool {
    call(Door::Kubernetes, request.header(AUTHORIZATION, format!("Bearer {SECRET}")), body)
}

fn call(door: Door, request: http::request::Builder, body: &str) -> bool {
    let Ok(request) = request.body(Bytes::from(body.to_owned())) else { return false };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.unwrap().block_on(async {
        // The gate reports a panic in a call as a lost reply.
        let reply = small_world().await.handle(door, request).await.unwrap();
        let is_taken = reply.status().is_success();
        if let (Door::Kubernetes, false) = (door, is_taken) {
            let status = reply.into_body().collect().await.unwrap().to_bytes();
            serde_json::from_slice::<serde_json::Value>(&status).unwrap();
        }
        is_taken
    })
}

async fn small_world() -> Gate {
    let clock = Clock::starting_at(Timestamp::constant(1_893_456_000, 0));
    let world = World::new(clock, Pace::compressed(1), 1, Backends::default());
    let size = GroupFact { name: "general".into(), min: 0, max: 3, desired: 1 };
    world.add_group(GroupSpec::new(size, InstanceType::named("m5.xlarge").unwrap())).await.unwrap();
    world.add_workload(&WorkloadSpec::new("web", 2, 3000)).await.unwrap();
    Gate::new(world, SECRET)
}

#[cfg(test)]
mod tests {
    use super::feed;

    #[test]
    fn each_seed_is_taken() {
        for line in include_str!("../seeds/taken.txt").lines() {
            assert!(feed(line.as_bytes()), "{line}");
        }
    }

    #[test]
    fn each_malformed_or_unsupported_seed_is_refused() {
        for line in include_str!("../seeds/refused.txt").lines() {
            assert!(!feed(line.as_bytes()), "{line}");
        }
    }
}
