//! What an operator relies on, beyond the decisions that the suite judges.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test")]

mod caches;
mod dry_run;
mod election;
mod flags;
mod permissions;
mod process;
#[path = "../support/stage.rs"]
mod stage;
mod tap;
