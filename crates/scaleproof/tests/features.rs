//! The conformance suite, with one test for each scenario.

fn main() -> std::process::ExitCode {
    scaleproof::test_main(scaleproof::Suite::built_in())
}
