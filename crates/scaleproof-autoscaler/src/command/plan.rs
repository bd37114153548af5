//! `plan`: one loop, offline.

use std::path::PathBuf;

use jiff::Timestamp;
use scaleproof_fit::Name;
use scaleproof_planner::{Inquiry, Memory, plan_with};

use super::Outcome;
use crate::Options;
use crate::dump::{Dump, Gaps};
use crate::outlook::{Format, Outlook};

#[derive(clap::Args)]
pub(super) struct PlanArgs {
    /// Output of `kubectl get ... -o yaml` or `-o json`; `-` is standard input
    #[arg(long, value_name = "DUMP", required = true, num_args = 1.., help_heading = HEADING)]
    cluster: Vec<PathBuf>,
    /// Output of `aws autoscaling describe-auto-scaling-groups`, and of the commands that describe what groups launch
    #[arg(long, value_name = "DUMP", required = true, num_args = 1.., help_heading = HEADING)]
    groups: Vec<PathBuf>,
    /// The form of the answer
    #[arg(long, short, value_name = "FORMAT", default_value = "table", help_heading = HEADING)]
    output: Format,
    /// Go through this node pod by pod; may be repeated
    #[arg(long, value_name = "NODE", help_heading = HEADING)]
    explain: Vec<Name>,
    /// The time to plan for, such as 2030-01-01T12:00:00Z [default: the latest in the dump]
    #[arg(long, value_name = "TIME", help_heading = HEADING)]
    at: Option<Timestamp>,
    #[command(flatten)]
    options: Options,
}

const HEADING: &str = "Plan";

pub(super) fn answer(args: PlanArgs) -> Outcome<String> {
    let PlanArgs { cluster, groups, output, explain, at, options } = args;
    tracing_subscriber::fmt().with_writer(std::io::stderr).without_time().with_target(false).init();
    options.check()?;
    let mut dump = Dump::read(cluster.iter().chain(&groups))?;
    let mut gaps = Gaps::default();
    let snapshot = dump.snapshot(&options, &mut gaps)?;
    if let Some(name) = explain.iter().find(|name| snapshot.nodes.iter().all(|n| n.name() != *name))
    {
        return Err(format!("--explain: the dump has no node {name}").into());
    }
    let now = at.or(dump.latest).ok_or("the dump has no timestamp; give the time with --at")?;
    let mut settings = options.settings();
    // The cap paces a running autoscaler. Here it would only cut the answer short.
    settings.max_unneeded_nodes = options.max_unneeded_nodes.unwrap_or(usize::MAX);

    let mut memory = Memory::default();
    let inquiry = Inquiry { explain: &explain, on_phase: &mut |_| {} };
    let plan = plan_with(&snapshot, &mut memory, &settings, now, inquiry);
    let mut outlook = Outlook::new(&plan, &snapshot, &memory, now);
    gaps.apply(&dump, &snapshot, &plan, &options, &mut outlook);
    outlook.render(output)
}
