//! The same calls to the embedded cloud and to bare moto. docs/backends.md gives, for each
//! difference, the part of AWS's documentation that decides it.

use libtest_mimic::Trial;
use regex::Regex;
use scaleproof::{BackendOptions, Venue};
use scaleproof_world::cloud::InstanceType;
use scaleproof_world::trace::{AwsCall, AwsService};

use crate::bench::{self, Bench};
use crate::{MOTO, test};

/// Calls with `;` between them, the elements of the last reply that matter, and their values.
struct Case {
    calls: &'static str,
    shown: &'static str,
    embedded: &'static str,
    /// Where moto differs.
    moto: Option<&'static str>,
}

const fn same(calls: &'static str, shown: &'static str, both: &'static str) -> Case {
    Case { calls, shown, embedded: both, moto: None }
}

const fn differs(
    calls: &'static str,
    shown: &'static str,
    [embedded, moto]: [&'static str; 2],
) -> Case {
    Case { calls, shown, embedded, moto: Some(moto) }
}

/// Each begins with group `a` (min 1, max 4, two instances, tag `team=web`) and the empty group `b`.
const CASES: &[Case] = &[
    same("Describe", "AutoScalingGroupName|MinSize|MaxSize|DesiredCapacity", "0 0 1 2 4 4 a b"),
    same(
        "Describe A",
        "LifecycleState|AvailabilityZone",
        "InService InService us-east-1a us-east-1a",
    ),
    same("Describe AutoScalingGroupNames.member.1=none", "AutoScalingGroupName", ""),
    same(
        "Describe Filters.member.1.Name=tag:team Filters.member.1.Values.member.1=web",
        "AutoScalingGroupName",
        "a",
    ),
    same(
        "Describe Filters.member.1.Name=tag-key Filters.member.1.Values.member.1=Team",
        "AutoScalingGroupName",
        "",
    ),
    same(
        "Describe MaxRecords=1; Describe MaxRecords=1 NextToken=TOKEN",
        "AutoScalingGroupName|NextToken",
        "b",
    ),
    same(
        "SetDesiredCapacity G DesiredCapacity=4; wait; Describe A",
        "LifecycleState",
        "InService InService InService InService",
    ),
    same(
        "Terminate ShouldDecrementDesiredCapacity=true; wait; Describe A",
        "DesiredCapacity|LifecycleState",
        "1 InService",
    ),
    same(
        "Terminate ShouldDecrementDesiredCapacity=false; wait; Describe A",
        "DesiredCapacity|LifecycleState",
        "2 InService InService",
    ),
    same(
        "Protect; SetDesiredCapacity G DesiredCapacity=1; wait; Describe A",
        "ProtectedFromScaleIn",
        "true",
    ),
    same("DeleteAutoScalingGroup AutoScalingGroupName=b; Describe", "AutoScalingGroupName", "a"),
    same("DescribeInstanceTypes InstanceType.1=m5.xlarge", "defaultVCpus|sizeInMiB", "16384 4"),
    same(
        "DescribeLaunchTemplateVersions LaunchTemplateName=workers LaunchTemplateVersion.1=$Default",
        "instanceType",
        "m5.xlarge",
    ),
    differs("SetDesiredCapacity G DesiredCapacity=5", "", ["400 ValidationError", ""]),
    differs("SetDesiredCapacity G DesiredCapacity=0", "", ["400 ValidationError", ""]),
    differs(
        "SetDesiredCapacity G DesiredCapacity=1; wait; Describe A; Terminate ShouldDecrementDesiredCapacity=true",
        "",
        ["400 ValidationError", ""],
    ),
    differs(
        "SetDesiredCapacity AutoScalingGroupName=none DesiredCapacity=1",
        "",
        ["400 ValidationError", "500"],
    ),
    differs(
        "TerminateInstanceInAutoScalingGroup InstanceId=i-0 ShouldDecrementDesiredCapacity=true",
        "",
        ["400 ValidationError", "500"],
    ),
    differs(
        "Terminate ShouldDecrementDesiredCapacity=true; Describe A",
        "LifecycleState",
        ["InService Terminating", "InService"],
    ),
    // An SDK resends a terminate whose reply was lost, after a delay that no clock compresses.
    differs(
        "Terminate ShouldDecrementDesiredCapacity=true; wait; Terminate ShouldDecrementDesiredCapacity=true",
        "StatusCode",
        ["Successful", "500"],
    ),
    differs("DescribeScalingActivities G", "StatusCode", ["Successful Successful", ""]),
    differs("Describe MaxRecords=101", "", ["400 ValidationError", "500"]),
    differs("Describe NextToken=nonsense", "", ["400 InvalidNextToken", "500"]),
    differs(
        "Describe Filters.member.1.Name=colour Filters.member.1.Values.member.1=red",
        "AutoScalingGroupName",
        ["400 ValidationError", "a b"],
    ),
    differs("Create G MinSize=0", "", ["400 AlreadyExists", ""]),
    differs("DeleteAutoScalingGroup G", "", ["400 ResourceInUse", ""]),
];

const SET_UP: &str = "Create G MinSize=1 DesiredCapacity=2 Tags.member.1.Key=team Tags.member.1.Value=web; \
                      Create AutoScalingGroupName=b MinSize=0; wait; Describe A";

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Gate,
    BareEmulator,
}

pub fn tests() -> Vec<Trial> {
    let through_gate = |options: BackendOptions| check(&bench::venue(&options), Route::Gate);
    vec![
        test("cloud_contract::embedded", &[], move || through_gate(BackendOptions::default())),
        test("cloud_contract::moto_behind_the_gate", &[MOTO], move || through_gate(bench::moto())),
        test("cloud_contract::bare_moto", &[MOTO], || {
            check(&bench::venue(&bench::moto()), Route::BareEmulator)
        }),
        test("cloud_contract::the_emulator_holds_the_state", &[MOTO], || {
            bench::on(&bench::venue(&bench::moto()), the_emulator_holds_the_state);
        }),
    ]
}

fn check(venue: &Venue, route: Route) {
    let play = |case: &Case| {
        let outcome = bench::on(venue, async |bench| {
            let size = InstanceType::named("m5.xlarge").unwrap();
            bench.world.add_launch_template("workers", size).await.unwrap();
            let (status, reply) =
                converse(bench, route, &format!("{SET_UP}; {}", case.calls)).await;
            match status {
                200 => values(&reply, case.shown).join(" "),
                _ => [vec![status.to_string()], values(&reply, "Code")].concat().join(" "),
            }
        });
        let expected = case.moto.filter(|_| route == Route::BareEmulator).unwrap_or(case.embedded);
        (outcome != expected).then(|| format!("{}: {outcome:?}, not {expected:?}", case.calls))
    };
    let surprises: Vec<_> = std::thread::scope(|scope| {
        let start = |case| {
            std::thread::Builder::new().stack_size(32 << 20).spawn_scoped(scope, move || play(case))
        };
        let threads: Vec<_> = CASES.iter().map(start).collect();
        threads.into_iter().filter_map(|thread| thread.unwrap().join().unwrap()).collect()
    });
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

/// Makes the calls, and returns the last reply. `ID` and `TOKEN` come from the latest reply that had one.
async fn converse(bench: &Bench, route: Route, calls: &str) -> (u16, String) {
    let (mut last, mut id, mut token) = ((200, String::new()), String::new(), String::new());
    for line in calls.split("; ") {
        assert_eq!(last.0, 200, "before {line}: {}", last.1);
        if line == "wait" {
            settle(bench).await;
            continue;
        }
        let words = line.split(' ').map(|word| match word {
            "A" => "AutoScalingGroupNames.member.1=a",
            "G" => "AutoScalingGroupName=a",
            "Describe" => "DescribeAutoScalingGroups",
            "Terminate" => "TerminateInstanceInAutoScalingGroup InstanceId=ID",
            "Protect" => "SetInstanceProtection AutoScalingGroupName=a InstanceIds.member.1=ID ProtectedFromScaleIn=true",
            "Create" => "CreateAutoScalingGroup MaxSize=4 AvailabilityZones.member.1=us-east-1a LaunchTemplate.LaunchTemplateName=workers",
            word => word,
        });
        let line = words
            .collect::<Vec<_>>()
            .join(" ")
            .replace("=ID", &format!("={id}"))
            .replace("TOKEN", &token);
        let (action, fields) = line.split_once(' ').unwrap_or((&line, ""));
        let fields: Vec<_> = fields.split(' ').filter_map(|field| field.split_once('=')).collect();
        let is_ec2 = ["DescribeInstanceTypes", "DescribeLaunchTemplateVersions"].contains(&action);
        let call = AwsCall::new(
            if is_ec2 { AwsService::Ec2 } else { AwsService::AutoScaling },
            action,
            &fields,
        );
        last = match &bench.backends.cloud {
            Some(emulator) if route == Route::BareEmulator => {
                emulator.call(&call).await.map(|(status, reply)| (status.as_u16(), reply)).unwrap()
            }
            _ => bench.aws(&call).await,
        };
        id = values(&last.1, "InstanceId").pop().unwrap_or(id);
        token = values(&last.1, "NextToken").pop().unwrap_or(token);
    }
    last
}

/// Waits until group `a`, if the front end knows it, has just its desired instances, all in service.
async fn settle(bench: &Bench) {
    let settled = || {
        bench.world.trace(|trace| {
            let states: Vec<_> =
                trace.ledger().instances_in("a").map(|each| each.state.to_string()).collect();
            trace.ledger().group("a").is_none_or(|group| states == vec!["InService"; group.desired])
        })
    };
    while !settled() {
        bench.world.changed().await;
    }
}

/// The text of the elements with these names, sorted.
fn values(xml: &str, names: &str) -> Vec<String> {
    let pattern = Regex::new(&format!("<(?:{names})>([^<]+)<")).unwrap();
    let mut found: Vec<_> = pattern.captures_iter(xml).map(|each| each[1].to_owned()).collect();
    found.sort();
    found
}

async fn the_emulator_holds_the_state(bench: &Bench) {
    bench.stage().await;
    let bare = async |calls| converse(bench, Route::BareEmulator, calls).await.1;
    converse(
        bench,
        Route::Gate,
        "SetDesiredCapacity AutoScalingGroupName=general DesiredCapacity=4",
    )
    .await;
    let held =
        bare("UpdateAutoScalingGroup AutoScalingGroupName=general MaxSize=77; Describe").await;
    assert_eq!(values(&held, "DesiredCapacity"), ["4"]);

    let (_, seen) = converse(bench, Route::Gate, "Describe").await;
    assert_eq!(values(&seen, "InstanceId"), values(&held, "InstanceId"));
    assert_eq!(values(&seen, "MaxSize"), ["77"]);
    assert!(seen.contains("&lt;a &amp; b"), "{seen}");

    converse(bench, Route::Gate, "Describe; Terminate ShouldDecrementDesiredCapacity=true").await;
    assert_eq!(values(&bare("Describe").await, "InstanceId").len(), 3);
    bench.backends.cloud.as_ref().unwrap().clear().await.unwrap();
    assert_eq!(values(&bare("Describe").await, "AutoScalingGroupName"), [""; 0]);
}
