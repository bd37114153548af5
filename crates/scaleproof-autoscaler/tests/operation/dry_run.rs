use scaleproof::trace::Call;

use crate::stage::{calls, run, with_flags};

#[test]
fn a_dry_run_says_once_what_it_would_do_and_writes_nothing() {
    let steps = r#"
        Given the setting "new-group-types" is "m5.4xlarge"
        And the setting "new-group-template" is "workers"
        And the launch template "workers"
        And the groups:
          | name    | nodes | busy | desired | unjoined | launches | kind     | taints          |
          | general | 1     | 1    |         |          |          |          |                 |
          | spare   | 2     |      |         |          |          |          | a=b:NoSchedule  |
          | short   | 1     | 1    | 4       | 1        | fail     |          | a=b:NoSchedule  |
          | made    |       |      |         |          |          | owned    | a=b:NoSchedule  |
        And the workloads:
          | name  | pods | cpu |
          | web   | 2    | 3   |
          | large | 1    | 12  |
        When the autoscaler starts
        And the unready time passes
        Then node "spare-1" is still there"#;
    let report = run(&with_flags(&["--dry-run", "--leader-elect"]), steps);
    let writes = calls(&report).filter(|(_, call)| match call {
        Call::Kubernetes(call) => call.verb.writes() || call.resource == "leases",
        Call::Aws(call) => !call.action.starts_with("Describe"),
    });
    assert_eq!(writes.map(|(_, call)| call.to_string()).collect::<Vec<_>>(), [""; 0]);
    for intention in [
        "would change general: grow from 1 to 3 nodes",
        "would change scaleproof-scaleproof-m5.4xlarge: create",
        "would change short: lower from 4 to 2",
        "which never joined",
        "would change made: delete",
        "would remove the node spare-1 of spare in time",
    ] {
        assert_eq!(report.log.matches(intention).count(), 1, "{intention}\n{}", report.log);
    }
    // The fence, which stands behind all this, has had nothing to stop.
    assert!(!report.log.contains("WARN"), "{}", report.log);
}
