//! The reference autoscaler's command.

fn main() -> std::process::ExitCode {
    scaleproof_autoscaler::command::main()
}
