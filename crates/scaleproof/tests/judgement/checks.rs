//! Each check must be able to fail, and must not accuse a subject that behaves.

use scaleproof::Verdict;

use crate::{reference, run_steps};

/// Steps with `;` between them, after a group with one busy node and one idle one.
fn verdict(before: &str, after: &str) -> Verdict {
    let group = "Given the groups:;| name | nodes | busy |;| a | 2 | 1 |";
    let steps = format!("{group};{before};When the autoscaler starts;{after}");
    run_steps(&reference(1), &steps.replace(';', "\n").replace('\'', "\"")).verdict
}

const THREE_PENDING: &str = "And the workload 'web' asks for 4 pods of 3 cpu";
const ONE_TO_EVICT: &str = "And the workloads:;| name | cpu | on |;| db | 100m | a-2 |";

#[test]
fn a_check_fails_when_the_subject_does_otherwise() {
    for (before, after, observed) in [
        (THREE_PENDING, "Then group 'a' grows to 4 nodes", "took group a to 5"),
        (THREE_PENDING, "Then group 'a' grows to 6 nodes", "had 5 nodes"),
        (THREE_PENDING, "Then the cluster grows to 3 nodes", "took the cluster to 5"),
        (THREE_PENDING, "Then the first order for group 'a' is for 2 nodes", "it was for 3"),
        (THREE_PENDING, "Then group 'a' does not grow", "raised group a"),
        (THREE_PENDING, "Then no group grows", "raised group a"),
        (THREE_PENDING, "Then the status shows 'nodeGroups.a.health.maxSize' as '3'", "showed 10"),
        (THREE_PENDING, "Then the event 'ScaleDown' is reported on node 'a-1'", "TriggeredScaleUp"),
        (ONE_TO_EVICT, "Then a pod of 'db' is given 5 seconds to stop", "given 600"),
        (ONE_TO_EVICT, "Then a pod of 'a-load' is evicted", "no pod of a-load"),
        (ONE_TO_EVICT, "Then node 'a-2' is removed;And no pod of 'db' has been evicted", "one was"),
        (
            ONE_TO_EVICT,
            "Then node 'a-2' is being drained;And instance 'a-2' is not terminated",
            "ended it",
        ),
        (ONE_TO_EVICT, "Then 2 nodes are being drained at once, and never more", "at most 1"),
        (ONE_TO_EVICT, "Then 0 nodes are being removed at once, and never more", "1 were"),
        ("", "Then instance 'a-1' is terminated", "still running"),
        ("", "Then node 'a-2' has been removed", "still there"),
        ("", "Then node 'a-1' is cordoned", "node a-1 is ready"),
        ("", "Then node 'a-1' gets the taint 'any'", "node a-1 is ready"),
        (
            "And someone taints node 'a-1' with 'k:NoSchedule'",
            "Then node 'a-1' is free of the taint 'k'",
            "tainted k",
        ),
        // A cooldown is no reason to call a node kept.
        (
            "And the setting 'delay-after-delete' is '50m'",
            "Then node 'a-2' is removed;When node 'a-1' becomes idle;Then node 'a-1' is kept",
            "began to remove",
        ),
        // A node that joins late has not been unneeded since the start.
        (
            "And the setting 'unready-time' is '30m'",
            "When the unready time passes;And someone sets the desired capacity of group 'a' to 2;\
             And 50% of the unneeded time passes;Then node 'a-3' is removed once the unready time has passed",
            "began after at most",
        ),
    ] {
        let verdict = verdict(before, after);
        assert!(
            matches!(&verdict, Verdict::Failed(failure) if failure.observed.contains(observed)),
            "{after}: {verdict}"
        );
    }
}

#[test]
fn a_check_does_not_accuse_a_subject_that_behaves() {
    for (before, after) in [
        (
            THREE_PENDING,
            "Then the pods of 'web' run;When the workload 'web' is deleted;Then group 'a' shrinks to 1 node;\
             When the workload 'api' asks for 1 pod of 3 cpu;Then group 'a' grows to 2 nodes",
        ),
        (
            &format!("And the setting 'delay-after-add' is '40m';{THREE_PENDING}"),
            "Then the pods of 'web' run;When node 'a-1' becomes idle;\
             Then node 'a-1' is removed once the unneeded time has passed",
        ),
        (
            &format!(
                "And the setting 'unneeded-time' is '2m';{ONE_TO_EVICT};And the pods of 'db' are slow to stop"
            ),
            "Then node 'a-2' is removed",
        ),
    ] {
        assert_eq!(verdict(before, after), Verdict::Passed, "{after}");
    }
}

#[test]
fn a_check_gives_no_credit_for_what_the_subject_did_not_do() {
    let reclaimed = "When the cloud reclaims node 'a-2';And the scan interval passes";
    for (before, after, reason) in [
        ("", "Then group 'a' grows to 1 node", "without any order"),
        ("", &format!("{reclaimed};Then node 'a-2' is removed"), "did not end its instance"),
        ("", &format!("{reclaimed};Then node 'a-2' is kept"), "through no call"),
        ("And the gate will hold every describe-groups call", "Then no group grows", "no loop"),
        (
            "And the workloads:;| name | cpu | on |;| big | 40 | a-2 |",
            "Then no group grows",
            "more than it has",
        ),
    ] {
        let verdict = verdict(before, after);
        assert!(
            matches!(&verdict, Verdict::Inconclusive(why) if why.contains(reason)),
            "{after}: {verdict}"
        );
    }
}
