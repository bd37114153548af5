use clap::Parser;

use super::*;

fn parse(flags: &str) -> Result<Options, clap::Error> {
    Options::try_parse_from(["autoscaler"].into_iter().chain(flags.split_whitespace()))
}

#[test]
fn the_default_cap_follows_the_timers() {
    for (flags, cap) in [
        ("", 610),
        ("--max-scale-down-parallelism=1 --scale-down-unneeded-time=0", 2),
        ("--max-unneeded-nodes=7 --max-unneeded-nodes=500", 500),
    ] {
        assert_eq!(parse(flags).unwrap().settings().max_unneeded_nodes, cap, "{flags}");
    }
}

#[test]
fn creation_is_off_until_asked_for() {
    assert!(parse("--cluster-name=c").unwrap().settings().creation.is_none());
    let flags =
        "--cluster-name=c --create-groups-launch-template=t --create-groups-instance-types=b,a,b";
    let creation = parse(flags).unwrap().settings().creation.unwrap();
    assert_eq!(creation.instance_types, ["a".into(), "b".into()]);
}

#[test]
fn switches_are_written_as_in_go() {
    for (flags, on) in [("", false), ("=true", true), ("=false", false), (" ", true)] {
        let flags = if flags.is_empty() {
            String::new()
        } else {
            format!("--enforce-node-group-min-size{flags}")
        };
        assert_eq!(parse(&flags).unwrap().settings().growth.enforce_minimum, on, "{flags}");
    }
}

#[test]
fn bad_values_are_refused() {
    for flags in [
        "--nodes=3:1:a",
        "--nodes=1:a",
        "--nodes=1:3:",
        "--scan-interval=0",
        "--scale-down-unneeded-time=10",
        "--scale-down-utilization-threshold=NaN",
        "--cores-total=-1:4",
        "--node-group-auto-discovery=asg:tag=",
        "--node-group-auto-discovery=mig:namePrefix=a",
        "--create-groups-launch-template=t --create-groups-instance-types=a",
        "--cluster-name=c --create-groups-instance-types=a",
    ] {
        assert!(parse(flags).is_err(), "{flags}");
    }
}

#[test]
fn other_spellings_of_go_are_read() {
    let options =
        parse("--scan_interval 1m0s -v=4 --scale-down-enabled=0 --nodes 1:2:a:b --kubeconfig=");
    let options = options.unwrap();
    assert_eq!(options.settings().scan_interval, Duration::from_secs(60));
    assert!(!options.settings().scale_down);
    assert_eq!(options.nodes[0].name, "a:b");
}

#[test]
fn a_flag_whose_behaviour_is_lacking_is_refused_by_name() {
    for flag in [
        "--enable-provisioning-requests",
        "--drain-priority-config=1000:20",
        "--gpu-total=t4:0:8",
        "--cloud-provider=gce",
        "--leader-elect-resource-lock=endpoints",
        "--node-deletion-candidate-ttl=5m",
        "--expander=price",
    ] {
        let name = flag.split('=').next().unwrap();
        assert!(parse(flag).unwrap_err().to_string().contains(name), "{flag}");
    }
}

#[test]
fn such_a_flag_may_still_spell_out_what_happens_anyway() {
    parse("--enable-provisioning-requests=False --drain-priority-config= --cloud-provider=aws --node-deletion-candidate-ttl=0m0s").unwrap();
}

#[test]
fn a_lease_must_outlast_its_renewal() {
    assert!(parse("").unwrap().check().is_ok());
    assert!(parse("--leader-elect-lease-duration=10s").unwrap().check().is_err());
    assert!(parse("--leader-elect-retry-period=10s").unwrap().check().is_err());
}
