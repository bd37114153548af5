//! The program itself, on the wall clock: its arguments, its port, its log and its signals.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use scaleproof::{Interrupt, Profile, Report, Runner, Steps, Subject, Verdict};
use serde_json::{Value, json};

use crate::stage::{run_with, times_of};

const PROGRAM: &str = env!("CARGO_BIN_EXE_scaleproof-autoscaler");
const GROUPS: &str = r#"
    Given the groups:
      | name    | nodes | busy | tags                                                                     |
      | general | 2     | 1    | k8s.io/cluster-autoscaler/enabled=true, k8s.io/cluster-autoscaler/shop=1 |
    And the workload "web" asks for 3 pods of 3 cpu
    When the autoscaler starts"#;
const DISCOVERY: &str = "--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/shop";

/// Runs the program, whose first words are `command`. Returns the pages that the steps fetched too.
fn run(command: &[&str], steps: &str) -> (Report, Vec<String>) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let wiring = [format!("--address={address}"), "--scan-interval=${scan-interval}".into()];
    let args: Vec<_> = command[1..].iter().map(ToString::to_string).chain(wiring).collect();
    let profile = json!({
        "name": "deployed", "command": command[0], "args": args, "floors": {"scan-interval": "250ms"},
        "heartbeat": "DescribeAutoScalingGroups", "restart-after-exits": [0],
    });
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&file, profile.to_string()).unwrap();
    let profile = Profile::load(file.path().to_str().unwrap()).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let subject = runtime.block_on(Subject::executable(profile, None::<&Path>)).unwrap();

    let pages = Arc::new(Mutex::new(Vec::new()));
    let fetched = pages.clone();
    let own = Steps::default().check(
        "{string} is fetched",
        "The port answers.",
        async move |_, path: String| {
            let (mut stream, mut page) = (TcpStream::connect(address).unwrap(), String::new());
            write!(stream, "GET {path} HTTP/1.1\r\nhost: test\r\n\r\n").unwrap();
            stream.read_to_string(&mut page).unwrap();
            fetched.lock().push(page);
            Ok(())
        },
    );
    let report = run_with(
        &Runner::new(subject, 1, Interrupt::default()),
        &format!("{GROUPS}\n{steps}"),
        &own,
    );
    (report, std::mem::take(&mut pages.lock()))
}

#[test]
fn it_scales_with_the_arguments_of_cluster_autoscalers_examples_and_chart() {
    let common = [PROGRAM, "--v=4", "--stderrthreshold=info", "--cloud-provider=aws"];
    for own in [
        &["--skip-nodes-with-local-storage=false", "--expander=least-waste", DISCOVERY][..],
        &["--skip-nodes-with-local-storage=false", "--nodes=1:10:general", "--nodes=1:3:absent"],
        &["--namespace=default", DISCOVERY, "--logtostderr=true"],
    ] {
        let (report, _) = run(&[&common, own].concat(), r#"Then the pods of "web" run"#);
        assert_eq!(report.verdict, Verdict::Passed, "{own:?}\n{}", report.log);
        assert!(
            times_of(&report, "create leases")[0] <= times_of(&report, "SetDesiredCapacity")[0]
        );
    }
}

#[test]
fn its_port_has_cluster_autoscalers_health_check_and_metrics() {
    let steps = r#"
        Then the pods of "web" run
        When the scan interval passes
        Then "/health-check" is fetched
        And "/metrics" is fetched
        And "/plan" is fetched"#;
    let (report, pages) =
        run(&[PROGRAM, DISCOVERY, "--emit-per-nodegroup-metrics", "--logging-format=json"], steps);
    let [health, metrics, plan] = &pages[..] else { panic!("{report:?}") };
    assert!(health.starts_with("HTTP/1.1 200") && health.ends_with("\r\n\r\nOK"), "{health}");
    assert!(plan.starts_with("HTTP/1.1 404"), "{plan}");
    for sample in [
        "cluster_safe_to_autoscale 1.0",
        "nodes_count{state=\"ready\"} 4.0",
        "node_groups_count{node_group_type=\"autoscaled\"} 1.0",
        "unschedulable_pods_count{type=\"unschedulable\"} 0.0",
        "unneeded_nodes_count 0.0",
        "unremovable_nodes_count{reason=\"utilization\"} 4.0",
        "scale_down_in_cooldown 1.0",
        "max_nodes_count 10.0",
        "last_activity{activity=\"main\"} 1",
        "scaled_up_nodes_total 2\n",
        "scaled_down_nodes_total{reason=\"empty\"} 0\n",
        "failed_scale_ups_total{reason=\"timeout\"} 0\n",
        "evicted_pods_total{eviction_result=\"succeeded\"} 0\n",
        "errors_total{type=\"cloudProviderError\"} 0\n",
        "old_unregistered_nodes_removed_count 0\n",
        "skipped_scale_events_count{direction=\"up\",reason=\"CpuResourceLimit\"} 0\n",
        "function_duration_seconds_count{function=\"main\"} ",
        "function_duration_seconds_sum{function=\"findUnneeded\"} ",
        "node_group_min_count{node_group=\"general\"} 0.0",
        "node_group_max_count{node_group=\"general\"} 10.0",
        "node_group_target_count{node_group=\"general\"} 4.0",
        "node_group_healthiness{node_group=\"general\"} 1.0",
        "node_group_backoff_status{node_group=\"general\",reason=\"timeout\"} 0.0",
    ] {
        assert!(metrics.contains(&format!("\ncluster_autoscaler_{sample}")), "{sample}\n{metrics}");
    }
    let lines: Vec<Value> =
        report.log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["message"] == "scaling up" && line["group"] == "general"));
}

#[test]
fn a_dry_run_serves_its_plan() {
    let steps = r#"Then "/plan" is fetched
        And "/plan?output=json" is fetched"#;
    let (_, pages) = run(&[PROGRAM, DISCOVERY, "--dry-run"], steps);
    assert!(pages[0].contains("grow from 2 to 4 nodes, for 2 pods"), "{}", pages[0]);
    let plan: Value = serde_json::from_str(pages[1].split_once("\r\n\r\n").unwrap().1).unwrap();
    assert_eq!(plan["scale-ups"], json!([{"group": "general", "from": 2, "to": 4, "pods": 2}]));
}

#[test]
fn sigterm_withdraws_the_status_and_ends_with_zero() {
    let command =
        ["/usr/bin/timeout", "--preserve-status", "--signal=TERM", "5", PROGRAM, DISCOVERY];
    let steps = r#"When the unneeded time passes
        Then the pods of "web" run"#;
    let (report, _) = run(&command, steps);
    assert_eq!(report.verdict, Verdict::Passed, "{}", report.log);
    assert!(!times_of(&report, "delete configmaps").is_empty());
}

#[test]
fn a_refused_flag_ends_the_start_with_its_name() {
    let ran = Command::new(PROGRAM)
        .env_clear()
        .arg("--enable-provisioning-requests=true")
        .output()
        .unwrap();
    let said = String::from_utf8(ran.stderr).unwrap();
    assert!(
        ran.status.code() == Some(2) && said.contains("--enable-provisioning-requests"),
        "{said}"
    );
}
