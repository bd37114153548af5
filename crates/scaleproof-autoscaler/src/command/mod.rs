//! The `scaleproof-autoscaler` command.

mod plan;
mod serve;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use self::plan::PlanArgs;
use crate::Options;
use crate::options::manual;
use crate::outlook::plain;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(name = "scaleproof-autoscaler", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say what would be done and why, from saved output of kubectl and aws
    Plan(Box<PlanArgs>),
    /// Print the table of flags as Markdown
    Flags,
}

/// Runs the command with the process's arguments.
pub fn main() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    let text = match command {
        None => return serve::main(options),
        Some(Command::Plan(args)) => plan::answer(*args),
        Some(Command::Flags) => Ok(manual()),
    };
    match text.and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", plain(&error.to_string()));
            ExitCode::from(2)
        }
    }
}

/// A reader that has seen enough is no failure.
fn print(text: &str) -> Outcome {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
