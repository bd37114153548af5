//! The reference's manifests, on a real control plane.

use std::env;
use std::process::Command;

use libtest_mimic::Trial;
use scaleproof::{BackendOptions, ClusterKind};

use crate::desk::{Desk, Ran};
use crate::{CONTROL_PLANE, Need, bench, clients, test};

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy");

pub fn tests() -> Vec<Trial> {
    let needs = [CONTROL_PLANE, Need::Program("kubectl")];
    vec![
        test("deploy::the_manifests_apply", &needs, the_manifests_apply),
        test("deploy::the_role_is_enough", &needs, the_role_is_enough),
        test(
            "deploy::the_role_of_a_dry_run_cannot_write",
            &needs,
            the_role_of_a_dry_run_cannot_write,
        ),
    ]
}

fn run(desk: &Desk, args: &[&str]) -> Ran {
    let mut command = desk.command(&[&["run", "--cluster", "local"], args].concat());
    Ran::from(command.env("PATH", env::var("PATH").unwrap()).output().unwrap())
}

fn with_role_of(overlay: &str, scenarios: &str) -> Ran {
    let desk = Desk::new();
    let built =
        Command::new("kubectl").arg("kustomize").arg(format!("{DEPLOY}/{overlay}")).output();
    desk.write("all.yaml", &Ran::from(built.unwrap()).out);
    run(&desk, &["--rbac", "all.yaml", "--name", scenarios, "--jobs", "2"])
}

fn the_manifests_apply() {
    let commands = [
        ("kubectl label ns kube-system pod-security.kubernetes.io/warn=restricted", "labeled"),
        (
            "kubectl apply --warnings-as-errors -k ../../deploy/dry-run",
            "deployment.apps/scaleproof-autoscaler created",
        ),
        (
            "kubectl apply --warnings-as-errors -k ../../deploy/live",
            "deployment.apps/scaleproof-autoscaler configured",
        ),
        (
            "kubectl -n kube-system rollout status deployment/scaleproof-autoscaler --timeout=120s",
            "successfully rolled out",
        ),
    ];
    let local = BackendOptions { cluster: ClusterKind::Local, ..BackendOptions::default() };
    bench::on(&bench::venue(&local), async |bench| clients::expect(bench, &commands).await);
}

/// A scale-up by priority, a drain with its events, and placeholders given up under protection.
fn the_role_is_enough() {
    let ran = with_role_of("live", "^(PRIO-03|EVT-03|PLACE-05) ");
    assert!(
        ran.out.ends_with("3 passed, 0 failed, 0 skipped\n") && !ran.out.contains("RBAC"),
        "{ran:#?}"
    );
}

fn the_role_of_a_dry_run_cannot_write() {
    let ran = with_role_of("dry-run", "^TAINT-01 ");
    assert_eq!(ran.code, Some(1), "{ran:#?}");
    assert!(
        ran.out.contains(r#"RBAC says that the subject cannot get resource "nodes""#),
        "{ran:#?}"
    );
}
