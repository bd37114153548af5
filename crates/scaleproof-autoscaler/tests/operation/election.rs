//! Two replicas in one world. The first leads, until something happens to it in a drain.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use scaleproof::{Report, Verdict};
use scaleproof_autoscaler::run_until;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::stage::{connections, options, run, runner, times_of};
use crate::tap::{Calls, Treatment};

const DRAIN: &str = r#"
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 2     | 1    |
    And the workloads:
      | name | cpu  | on                   |
      | db   | 200m | general-2, general-2 |
    And a disruption budget keeps 1 pod of "db" available
    And the pods of "db" are slow to stop
    And the gate will hold the reply to every evict call
    When the autoscaler starts
    And the evict call arrives
    And the scan interval passes
    And the gate releases the evict calls
    And the pods of "db" stop promptly
    And the unneeded time passes
    Then node "general-2" is removed
    And the pods of "db" run"#;

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Killed,
    Terminated,
    /// Its calls for the Lease fail, and the others do not.
    CutOff,
}

struct Succession {
    report: Report,
    /// When the first leader met its fate, and how its run ended.
    struck: f64,
    ending: Option<String>,
    first: Calls,
    second: Calls,
}

fn is_work(call: &str) -> bool {
    !call.contains("/leases")
}

fn succession(fate: Fate) -> Succession {
    let (calls, ending) = ([Calls::default(), Calls::default()], Arc::new(Mutex::new(None)));
    let [first, second] = calls.clone();
    let ended = ending.clone();
    let replicas = runner(move |wiring| {
        let ([first, second], ended) = (calls.clone(), ended.clone());
        async move {
            let struck = CancellationToken::new();
            let strike = struck.clone();
            let leader = first.tap(wiring.kube.clone(), move |_, call| {
                if call.contains("/eviction") {
                    strike.cancel();
                }
                match fate == Fate::CutOff && strike.is_cancelled() && !is_work(call) {
                    true => Treatment::Refuse(503),
                    false => Treatment::Pass,
                }
            });
            let standby = second.tap(wiring.kube.clone(), |_, _| Treatment::Pass);
            let replica = |kube, stop| {
                run_until(options(&wiring, &["--leader-elect"]), connections(&wiring, kube), stop)
            };
            let only_if =
                |wanted| if fate == wanted { struck.clone() } else { CancellationToken::new() };
            let leading = async {
                let life = replica(leader, only_if(Fate::Terminated));
                *ended.lock() = only_if(Fate::Killed)
                    .run_until_cancelled(life)
                    .await
                    .map(|end| format!("{end:?}"));
                pending().await
            };
            let standing_by = async {
                sleep(Duration::from_secs(1)).await;
                format!("{:?}", replica(standby, CancellationToken::new()).await)
            };
            tokio::select! { biased; never = leading => never, end = standing_by => end }
        }
    });
    let report = run(&replicas, DRAIN);
    assert_eq!(report.verdict, Verdict::Passed, "{}", report.log);
    let (struck, ending) =
        (first.times(|call| call.contains("/eviction"))[0], ending.lock().take());
    Succession { report, struck, ending, first, second }
}

impl Succession {
    /// The seconds from the blow to the first leader's last call, and to the second's first.
    fn handover(&self) -> (f64, f64) {
        (
            self.first.times(is_work).last().unwrap() - self.struck,
            self.second.times(is_work)[0] - self.struck,
        )
    }
}

#[test]
fn after_a_kill_the_other_waits_out_the_lease_and_finishes_the_work() {
    let succession = succession(Fate::Killed);
    let (_, successor) = succession.handover();
    assert!((13.0..20.0).contains(&successor), "{successor}");
    let terminates = times_of(&succession.report, "TerminateInstanceInAutoScalingGroup");
    assert!(matches!(terminates[..], [at] if at > succession.struck + successor), "{terminates:?}");
}

#[test]
fn a_leader_that_cannot_renew_stops_before_the_other_starts() {
    let succession = succession(Fate::CutOff);
    let (last, successor) = succession.handover();
    assert!(last <= 10.0 && last + 3.0 < successor && successor < 20.0, "{last} {successor}");
    assert!(succession.ending.unwrap().contains("LostLease"));
}

#[test]
fn a_clean_shutdown_lifts_its_taint_and_hands_over_at_once() {
    let succession = succession(Fate::Terminated);
    let (last, successor) = succession.handover();
    assert!(last <= successor && successor < 3.0, "{last} {successor}");
    assert_eq!(succession.ending.as_deref(), Some("Ok(())"));
    let since = |call: &str| {
        succession.first.times(|each| each.starts_with(call)).pop() >= Some(succession.struck)
    };
    assert!(since("PUT /api/v1/nodes/general-2"));
    assert!(since("DELETE /api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status"));
    assert!(!succession.report.log.contains("abandoned"), "{}", succession.report.log);
}

#[test]
fn a_role_without_the_lease_ends_the_start() {
    let subject = runner(|wiring| {
        let kube = Calls::default().tap(wiring.kube.clone(), |_, _| Treatment::Refuse(403));
        let life = scaleproof_autoscaler::run(
            options(&wiring, &["--leader-elect"]),
            connections(&wiring, kube),
        );
        async { life.await.unwrap_err().to_string() }
    });
    let verdict = run(&subject, DRAIN).verdict;
    assert!(
        matches!(&verdict, Verdict::Inconclusive(why) if why.contains("RBAC denies the Lease")),
        "{verdict:?}"
    );
}
