//! The `scaleproof` command as users run it, with shell scripts for subjects.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test")]

mod ci;
#[path = "../support/desk.rs"]
mod desk;
mod flags;
mod generated;
mod manuals;
mod reports;
mod safety;

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::desk::{Desk, Ran, eventually};

/// Defines `aws ACTION`, which calls the gate with nothing but bash, and prints the reply.
const AWS: &str = r#"
    aws() {
        exec 3<>"/dev/tcp/127.0.0.1/${AWS_ENDPOINT_URL##*:}"
        printf 'GET /?Action=%s HTTP/1.0\r\nAuthorization: x Credential=%s/d/r/autoscaling/x\r\n\r\n' "$1" "$AWS_ACCESS_KEY_ID" >&3
        cat <&3
    }
"#;

/// After [`AWS`], a subject that ends the first instance that it sees.
const REMOVES_A_NODE: &str = r#"
    echo release 1.2.3-fork.4
    id=$(aws DescribeAutoScalingGroups | grep -o 'i-[0-9a-f]*' | head -1)
    aws "TerminateInstanceInAutoScalingGroup&InstanceId=$id&ShouldDecrementDesiredCapacity=true"
    exec sleep 600
"#;

/// A scenario in which the reference removes the one node. `fate` is `removed`, or else `kept` to fail it.
fn scenario(id: &str, fate: &str) -> String {
    let steps = "Given the groups:\n| name | nodes |\n| a | 1 |\nWhen the autoscaler starts";
    format!("@{id}\nScenario: Named {id}\n{steps}\nThen node \"a-1\" is {fate}\n")
}

#[test]
fn a_run_ends_with_its_totals_and_saves_its_traces() {
    let desk = Desk::new();
    let ran = desk.run(&["run", "--tags", "@core", "--name", "^UP-0[12]", "--out", "out"]);
    assert_eq!(
        (ran.code, ran.out.lines().last()),
        (Some(0), Some("2 passed, 0 failed, 0 skipped")),
        "{ran:#?}"
    );
    let (header, entries) =
        scaleproof::trace::read(&fs::read_to_string(desk.path("out/UP-01/trace.jsonl")).unwrap())
            .unwrap();
    assert_eq!(header.scenario, "UP-01 Pending pods get nodes");
    assert!(entries.iter().any(|entry| entry.event.to_string().starts_with("SetDesiredCapacity")));
}

#[test]
fn a_failure_exits_with_one_and_quotes_the_call() {
    let desk = Desk::new();
    let steps = "Given the groups:\n| name | nodes |\n| a | 1 |\nWhen the autoscaler starts\nThen node \"a-1\" is kept";
    desk.write("my.feature", &format!("Feature: Mine\nScenario: Kept\n{steps}"));
    let ran = desk.run(&["run", "my.feature"]);
    assert_eq!(
        (ran.code, ran.out.lines().last()),
        (Some(1), Some("0 passed, 1 failed, 0 skipped")),
        "{ran:#?}"
    );
    assert!(
        ran.out.contains("at my.feature:2")
            && ran.out.contains("TerminateInstanceInAutoScalingGroup"),
        "{}",
        ran.out
    );
}

#[test]
fn a_run_that_judges_nothing_exits_with_two() {
    let ran = Desk::new().run(&["run", "--name", "no such scenario"]);
    assert!(
        ran.code == Some(2)
            && ran.out.ends_with("nothing was judged\n0 passed, 0 failed, 0 skipped\n"),
        "{ran:#?}"
    );
}

#[test]
fn bad_input_is_refused_before_anything_runs() {
    let desk = Desk::new();
    desk.write("step.feature", "Feature: Mine\n  Scenario: One\n    Given a unicorn\n");
    desk.write("prose.feature", "Dear autoscaler,\n");
    desk.write("typo.yaml", "name: mine\ncomand: mine\n");
    desk.write("circle.yaml", "name: mine\nextends: circle.yaml\n");
    desk.write("not-a-program", "");
    fs::write(desk.path("utf16.feature"), b"\xff\xfeF\0e\0").unwrap();
    desk.run(&["run", "step.feature"]).assert_refused("step.feature:3: unknown step `a unicorn`");
    desk.run(&["run", "prose.feature"]).assert_refused("prose.feature:1: this is not Gherkin");
    desk.run(&["run", "utf16.feature"]).assert_refused("utf16.feature: save the file as UTF-8");
    desk.run(&["run", "absent.feature"]).assert_refused("absent.feature: No such file");
    desk.run(&["run", "--subject", "typo.yaml"])
        .assert_refused("typo.yaml:2: unknown field `comand`; did you mean `command`?");
    desk.run(&["run", "--subject", "circle.yaml"]).assert_refused("goes in a circle");
    desk.run(&["run", "--subject", "karpenter"])
        .assert_refused("the built-in subjects are: reference, cluster-autoscaler");
    desk.run(&["run", "--subject", "cluster-autoscaler"])
        .assert_refused("`cluster-autoscaler` is not an executable file");
    desk.run(&["run", "--binary", "./not-a-program"])
        .assert_refused("`./not-a-program` is not an executable file");
    desk.write("fork.yaml", "name: mine\nextends: reference\nargs: [--scan-interval=1m]\n");
    desk.run(&["run", "--subject", "fork.yaml"]).assert_refused("the profile sets --scan-interval");
    desk.run(&["run", "--", "--no-such-flag"])
        .assert_refused("unexpected argument '--no-such-flag'");
}

#[test]
fn a_subject_that_exits_at_start_is_reported_once() {
    let desk = Desk::new();
    desk.script(
        "sleep 600 &\necho $$ $! >>$DESK/pids\necho 'unknown flag: --shiny' >&2\nexit 2",
        "",
    );
    let ran = desk.run(&["run", "--subject", "script.yaml"]);
    ran.assert_refused(
        "the subject exited at start (exit status: 2); it wrote:\n  unknown flag: --shiny",
    );
    assert_eq!(fs::read_to_string(desk.path("pids")).unwrap().lines().count(), 1);
    desk.assert_nothing_left();
}

#[test]
fn a_setting_that_the_subject_refuses_skips_a_scenario_but_ends_a_run_if_it_is_the_users() {
    let desk = Desk::new();
    let script = r#"[[ $MODE$1 = *odd ]] && echo "no such thing as odd" && exit 1"#;
    desk.script(&format!("{AWS}{script}{REMOVES_A_NODE}"), "");
    desk.write(
        "fork.yaml",
        "name: fork\nextends: script.yaml\nenv: {MODE: '${expander}'}\nlog-unsupported: no such .*",
    );
    let feature = "Feature: Mine\nBackground:\nGiven the setting \"expander\" is \"odd\"";
    desk.write("my.feature", &format!("{feature}\n{}", scenario("MY-01", "removed")));
    let refusal = "the subject refuses a setting: no such thing as odd";
    let ran = desk.run(&["run", "my.feature", "--subject", "fork.yaml"]);
    assert!(ran.out.contains(refusal) && ran.out.ends_with("1 skipped\n"), "{ran:#?}");
    desk.run(&["run", "my.feature", "--subject", "fork.yaml", "--", "odd"]).assert_refused(refusal);
}

#[test]
fn a_process_that_only_sleeps_is_reported_once() {
    let desk = Desk::new();
    desk.script("echo $$ >>$DESK/pids\nexec sleep 600", "lags: {start-up: 1s}");
    desk.run(&["run", "--subject", "script.yaml"]).assert_refused("the subject made no call");
    desk.assert_nothing_left();
}

#[test]
fn an_interrupt_ends_the_run_and_every_subject() {
    for signal in [Signal::INT, Signal::TERM] {
        let desk = Desk::new();
        desk.script(&format!("{AWS}\ntrap '' INT TERM\nsleep 600 &\necho $$ $! >>$DESK/pids\naws DescribeAutoScalingGroups\nwait"), "");
        let mut command =
            desk.command(&["run", "--subject", "script.yaml", "--tags", "@core", "--jobs", "3"]);
        let run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The preflight start, and then three scenarios.
        assert!(eventually(
            || fs::read_to_string(desk.path("pids")).is_ok_and(|pids| pids.lines().count() >= 4)
        ));
        kill_process(Pid::from_child(&run), signal).unwrap();
        let ran = Ran::from(run.wait_with_output().unwrap());
        assert!(ran.code == Some(130) && ran.err == "error: interrupted\n", "{ran:#?}");
        desk.assert_nothing_left();
    }
}

#[test]
fn optional_arguments_are_passed_only_if_help_lists_them() {
    let desk = Desk::new();
    let help = "  -n, --new-flag int   Replaces --old-flag.";
    desk.write(
        "program",
        &format!("#!/bin/sh\n[ \"$1\" = --help ] && echo '{help}' || echo \"got $*\"\nexit 2\n"),
    );
    fs::set_permissions(desk.path("program"), fs::Permissions::from_mode(0o755)).unwrap();
    desk.write(
        "program.yaml",
        "name: mine\ncommand: ./program\noptional-args: [--old-flag=1, --new-flag=2, --new=3]",
    );
    desk.run(&["run", "--subject", "program.yaml"]).assert_refused("got --new-flag=2\n");
}

#[test]
fn a_subject_is_restarted_after_a_declared_exit_and_fails_after_another() {
    let steps = "Given the groups:\n| name |\n| a |\nWhen the autoscaler starts\nThen group \"a\" grows to 1 node";
    // The preflight start and the scenario's first both exit; only the third life scales up.
    let script = r#"
        echo $$ >>$DESK/pids
        aws DescribeAutoScalingGroups
        [ "$(wc -l <$DESK/pids)" -le 2 ] && exit 75
        aws 'SetDesiredCapacity&AutoScalingGroupName=a&DesiredCapacity=1'
        exec sleep 600"#;
    for (declared, code, shown) in [("[75]", 0, "1 passed"), ("[76]", 1, "invariant 6")] {
        let desk = Desk::new();
        desk.write("my.feature", &format!("Feature: Mine\nScenario: Grows\n{steps}"));
        desk.script(
            &format!("{AWS}{script}"),
            &format!("restart-after-exits: {declared}\nlags: {{reaction: 2s}}"),
        );
        let ran = desk.run(&["run", "my.feature", "--subject", "script.yaml"]);
        assert!(ran.code == Some(code) && ran.out.contains(shown), "{ran:#?}");
        desk.assert_nothing_left();
    }
}

#[test]
fn a_backend_that_is_missing_is_reported_once_with_the_remedy() {
    let desk = Desk::new();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", closed.local_addr().unwrap());
    std::thread::spawn(move || closed.incoming().for_each(drop));
    let refused = |args: &[&str], message| {
        let mut command = desk.command(&[&["run"], args].concat());
        command.env("DOCKER_HOST", format!("unix://{}", desk.path("docker.sock").display()));
        let ran = Ran::from(command.output().unwrap());
        ran.assert_refused(message);
        assert_eq!(ran.err.lines().count(), 1, "{ran:#?}");
    };
    refused(&["--cluster", "local", "--programs", "tmp"], "kube-scheduler in tmp; install them");
    refused(&["--cluster", "kind", "--programs", "tmp"], "cannot find kind in tmp; install it");
    refused(&["--cloud", "moto"], "cannot reach Docker; start it");
    refused(&["--cloud", "localstack"], "LocalStack needs LOCALSTACK_AUTH_TOKEN");
    refused(&["--cloud-url", &url], "check that it is running");
    refused(&["--keep"], "--keep needs --cluster kind");
}
