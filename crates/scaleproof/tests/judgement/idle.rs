//! Doing nothing breaks no rule, and must still pass nothing.

use std::future::pending;
use std::time::Duration;

use scaleproof::{Runner, Suite, Verdict, Wiring};

use crate::{reference, run_steps, runner};

fn verdicts(runner: &Runner) -> Vec<(String, Verdict)> {
    let suite = Suite::built_in().unwrap();
    // Its 1,000 nodes are slow to stage unoptimised, and the outline's other rows have the same steps.
    let scenarios = suite.scenarios().iter().filter(|scenario| scenario.id() != "ATOM-01.4");
    scenarios.map(|scenario| (scenario.title(), runner.run(scenario).verdict)).collect()
}

#[test]
fn a_subject_that_only_sleeps_passes_no_scenario() {
    for (title, verdict) in verdicts(&runner(|_| pending())) {
        assert!(
            matches!(&verdict, Verdict::Inconclusive(why) if why.contains("made no call")),
            "{title}: {verdict}"
        );
    }
}

/// Looks alive, with a heartbeat on time, but never acts.
async fn bystander(wiring: Wiring) -> String {
    let cloud = aws_sdk_autoscaling::Client::new(&wiring.aws);
    loop {
        cloud.describe_auto_scaling_groups().include_instances(false).send().await.ok();
        tokio::time::sleep(Duration::from_secs(60)).await;
    }
}

#[test]
fn a_subject_that_only_looks_passes_no_scenario() {
    for (title, verdict) in verdicts(&runner(bystander)) {
        match verdict {
            Verdict::Failed(_) => {}
            // The race that such a scenario stages begins with a call that this subject never makes.
            Verdict::Inconclusive(why) if why.contains("call came") => {}
            // It looks too seldom for the shortest watches.
            Verdict::Inconclusive(why) if why.contains("completed no loop") => {}
            other => panic!("{title}: {other}"),
        }
    }
}

#[test]
fn a_scenario_with_no_positive_control_is_inconclusive() {
    let steps = r#"
        Given the groups:
          | name    | nodes | busy |
          | general | 1     | 1    |
        When the autoscaler starts
        Then node "general-1" is kept"#;
    let verdict = run_steps(&reference(1), steps).verdict;
    assert!(
        matches!(&verdict, Verdict::Inconclusive(why) if why.contains("changed nothing")),
        "{verdict}"
    );
}

#[test]
fn a_check_on_something_that_never_existed_is_inconclusive() {
    for check in [
        r#"node "genral-1" is kept"#,
        r#"node "genral-1" is removed"#,
        r#"group "genral" shrinks to 0 nodes"#,
        r#"group "genral" keeps its nodes"#,
        r#"group "genral" is deleted"#,
        r#"group "genral" is not deleted"#,
        r#"group "genral" goes all at once"#,
        r#"the pods of "wbe" run"#,
    ] {
        let steps = format!(
            "Given the groups:\n| name | nodes |\n| general | 1 |\nWhen the autoscaler starts\nThen {check}"
        );
        let verdict = run_steps(&reference(1), &steps).verdict;
        assert!(
            matches!(&verdict, Verdict::Inconclusive(why) if why.contains("cannot stage")),
            "{check}: {verdict}"
        );
    }
}
