//! `plan`, on the dumps that `fixtures/dumps/take.sh` took from a real API server.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test")]

mod answers;
mod forms;
mod gaps;
mod refusals;

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

const DUMPS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/dumps");
const MANAGED: &str = "--nodes=1:12:general --nodes=0:4:large --nodes=1:1:batch";

fn dump(name: &str) -> String {
    fs::read_to_string(format!("{DUMPS}/{name}")).unwrap()
}

fn json(name: &str) -> Value {
    serde_json::from_str(&dump(name)).unwrap()
}

/// The cluster's objects, after `edit` has seen them.
fn cluster(edit: impl FnOnce(&mut Vec<Value>)) -> String {
    let mut list = json("cluster.json");
    edit(list["items"].as_array_mut().unwrap());
    format!("{list:#}")
}

/// What `plan` prints, or its error. It runs among the dumps, with `input` as standard input.
fn plan(arguments: &str, input: impl AsRef<[u8]>) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_scaleproof-autoscaler"));
    command.env_clear().current_dir(DUMPS).arg("plan").args(arguments.split_whitespace());
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // It may refuse without reading.
    child.stdin.take().unwrap().write_all(input.as_ref()).ok();
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    match output.status.code() {
        Some(0) if err.is_empty() => Ok(out),
        Some(2) if out.is_empty() => Err(err),
        code => panic!("{code:?}\n{out}\n{err}"),
    }
}

/// With every group and machine known, and the cluster from standard input.
fn plan_cluster(cluster: impl AsRef<[u8]>, flags: &str) -> Result<String, String> {
    plan(&format!("--cluster - --groups groups.json machines.json {MANAGED} {flags}"), cluster)
}

/// With the whole cluster, and the groups from standard input.
fn plan_groups(groups: impl AsRef<[u8]>) -> Result<String, String> {
    plan(&format!("--cluster cluster.json --groups - machines.json {MANAGED}"), groups)
}
