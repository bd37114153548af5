//! `explore` and `bench`, which make up their own worlds.

use std::fs;

use crate::AWS;
use crate::desk::Desk;

#[test]
fn a_clean_exploration_leaves_a_report_and_a_world_to_read() {
    let desk = Desk::new();
    let ran = desk.run(&["explore", "--worlds", "4", "--out", "out"]);
    assert_eq!(ran.code, Some(0), "{ran:?}");
    let summary = fs::read_to_string(desk.path("out/exploration.txt")).unwrap();
    assert!(summary.contains("4 worlds:") && summary.contains(" 0 failed"), "{summary}");
    assert!(desk.path("out/index.html").is_file());
    assert_eq!(desk.run(&["run", "out/sample.feature"]).code, Some(0));
}

#[test]
fn a_finding_is_a_feature_file_that_run_replays() {
    let desk = Desk::new();
    let greed = "aws 'SetDesiredCapacity&AutoScalingGroupName=alpha&DesiredCapacity=99'; sleep 60";
    desk.script(&format!("{AWS}{greed}"), "compression: 1000\ncapabilities: []");
    let options = ["--subject", "script.yaml", "--jobs", "1"];
    let ran = desk.run(&[&["explore", "--first", "--out", "out"], &options[..]].concat());
    assert_eq!(ran.code, Some(1), "{ran:?}");
    assert!(ran.out.contains("FOUND-01.feature: invariant 2"), "{ran:?}");
    assert!(ran.out.contains("steps, confirmed"), "{ran:?}");
    assert!(desk.path("out/FOUND-01/trace.jsonl").is_file());
    let replayed = desk.run(&[&["run", "out/FOUND-01.feature"], &options[..]].concat());
    assert!(replayed.code == Some(1) && replayed.out.contains("invariant 2"), "{replayed:?}");
}

#[test]
fn a_benchmark_checks_a_plan_by_placing_the_pods() {
    let desk = Desk::new();
    let order =
        "aws 'SetDesiredCapacity&AutoScalingGroupName=group000&DesiredCapacity=2'; sleep 60";
    desk.script(&format!("{AWS}{order}"), "compression: 1000");
    let workloads = ["bench", "start-up", "--scale", "0.002", "--subject", "script.yaml"];
    let ran = desk.run(&workloads);
    assert!(ran.code == Some(0) && ran.out.contains("| 1 ordered; all pods fit |"), "{ran:?}");
}
