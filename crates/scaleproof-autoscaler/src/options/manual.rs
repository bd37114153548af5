//! The table of flags, for the docs.

use clap::{Arg, CommandFactory};

use super::foreign::{ACCEPTED, REFUSED};
use super::{OWN, Options};

const INTRODUCTION: &str = "\
# The reference autoscaler's flags

`scaleproof-autoscaler flags` writes this page. It covers Cluster Autoscaler 1.26 to 1.36, whose flags are written as in
Go: `--flag=false`, `--flag value`, `10m0s`. A flag that is given twice has its last value, unless it may be repeated.
A negative duration or count is refused.

| Status | Meaning |
|---|---|
| same | As in Cluster Autoscaler, with the default of 1.36 |
| differs | Followed, with the deliberate difference that is in italics |
| own | Cluster Autoscaler has no such flag |
| no effect | Accepted, so that a Deployment need not change |
| refused | Any value but the default ends the start, with the flag's name |

[The reference autoscaler](autoscaler.md#differences-from-cluster-autoscaler) has the differences that no flag stands for.

| Flag | Status | Default | Meaning |
|---|---|---|---|
";

pub(crate) fn manual() -> String {
    let command = Options::command();
    INTRODUCTION.to_owned() + &command.get_arguments().filter_map(row).collect::<String>()
}

fn row(arg: &Arg) -> Option<String> {
    let names = arg.get_long_and_visible_aliases()?;
    let names: Vec<_> = names.iter().map(|name| format!("`--{name}`")).collect();
    let long_help = arg.get_long_help().map(ToString::to_string).unwrap_or_default();
    let difference = long_help.split_once("\n\n").map(|(_, text)| format!(". *{text}*"));
    let status = match arg.get_help_heading() {
        Some(OWN) => "own",
        Some(ACCEPTED) => "no effect",
        Some(REFUSED) => "refused",
        _ if difference.is_some() => "differs",
        _ => "same",
    };
    let default = match arg.get_default_values() {
        [value] if !value.is_empty() && status != "no effect" => format!("`{}`", value.display()),
        _ => String::new(),
    };
    let (names, difference) = (names.join(", "), difference.unwrap_or_default());
    Some(format!("| {names} | {status} | {default} | {}{difference} |\n", arg.get_help()?))
}
