//! Stock command-line clients against the embedded world.

use libtest_mimic::Trial;
use scaleproof::{Venue, kubeconfig};
use scaleproof_world::gate::{LOOPBACK, Listeners};
use scaleproof_world::trace::Event;
use tokio::process::Command;

use crate::bench::{self, Bench};
use crate::{Need, test};

pub fn tests() -> Vec<Trial> {
    vec![
        test("clients::kubectl", &[Need::Program("kubectl")], || {
            bench::on(&Venue::default(), kubectl)
        }),
        test("clients::aws", &[Need::Program("aws")], || bench::on(&Venue::default(), aws)),
    ]
}

/// Runs commands that know of nothing but the gate, and checks that each prints its text.
pub async fn expect(bench: &Bench, commands: &[(&str, &str)]) {
    bench.stage().await;
    let listeners = Listeners::open(&bench.gate, &bench.credentials).await.unwrap();
    let home = tempfile::tempdir().unwrap();
    let config = home.path().join("config");
    std::fs::write(
        &config,
        kubeconfig::text(&listeners.kubernetes_url(LOOPBACK), &bench.credentials),
    )
    .unwrap();
    for (line, expected) in commands {
        let words: Vec<_> = line.split(' ').collect();
        let mut command = Command::new(which::which(words[0]).unwrap());
        command
            .args(&words[1..])
            .env_clear()
            .env("HOME", home.path())
            .env("KUBECONFIG", &config)
            .envs([
                ("PATH", std::env::var("PATH").unwrap().as_str()),
                ("AWS_ENDPOINT_URL", &listeners.aws_url(LOOPBACK)),
                ("AWS_ACCESS_KEY_ID", bench.credentials.secret()),
                ("AWS_SECRET_ACCESS_KEY", "unused"),
                ("AWS_DEFAULT_REGION", "us-east-1"),
                ("AWS_EC2_METADATA_DISABLED", "true"),
            ]);
        let output = command.kill_on_drop(true).output().await.unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(text.contains(expected), "{line} printed: {text}");
        assert_eq!(output.status.success(), !expected.contains("Error"), "{line} printed: {text}");
    }
    let refusals: Vec<_> = bench.world.trace(|trace| {
        let events = trace.entries().iter().map(|entry| entry.event.clone());
        events.filter(|event| matches!(event, Event::Unsupported(_))).collect()
    });
    assert_eq!(refusals, []);
}

async fn kubectl(bench: &Bench) {
    let commands = [
        ("kubectl get nodes", "general-1 120m general-2 120m"),
        ("kubectl get po -l app=web -o jsonpath={.items[*].spec.nodeName}", "general-1 general-1"),
        ("kubectl get rs,pdb,ns -A -o name", "replicaset.apps/web"),
        ("kubectl describe node general-1", "Non-terminated Pods: (2 in total)"),
        ("kubectl describe pods", "Controlled By: ReplicaSet/web"),
        ("kubectl drain general-1 --timeout=60s", "node/general-1 drained"),
        ("kubectl get pods -o jsonpath={.items[*].spec.nodeName}", "general-2 general-2"),
        ("kubectl uncordon general-1", "node/general-1 uncordoned"),
        ("kubectl get node none", "Error from server (NotFound)"),
    ];
    expect(bench, &commands).await;
}

async fn aws(bench: &Bench) {
    let resize =
        "aws autoscaling set-desired-capacity --auto-scaling-group-name general --desired-capacity";
    let describe = "aws autoscaling describe-auto-scaling-groups";
    let commands = [
        (describe, r#""Value": "<a & b>""#),
        (&format!("{resize} 3"), ""),
        (describe, r#""DesiredCapacity": 3"#),
        (&format!("{resize} 9"), "(ValidationError)"),
        (
            "aws autoscaling describe-scaling-activities --auto-scaling-group-name general --page-size 1 --query Activities[1]",
            "Launching a new EC2 instance",
        ),
        ("aws ec2 describe-instance-types --instance-types m5.xlarge", r#""DefaultVCpus": 4"#),
    ];
    expect(bench, &commands).await;
}
