//! The embedded cluster and cloud against the real things, and runs on real backends.
//!
//! A test is skipped without the programs and images that it needs. With `SCALEPROOF_TEST_ALL` set,
//! it fails instead.
#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test")]

mod bench;
mod clients;
mod cloud_contract;
mod cluster_contract;
mod deploy;
#[path = "../support/desk.rs"]
mod desk;
mod differential;
mod page;
mod runs;
mod subjects;

use std::env;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Completion, Trial};

/// Something that a test needs from the machine.
#[derive(Clone, Copy)]
enum Need {
    Program(&'static str),
    PythonModule(&'static str),
    /// A variable that names a Docker image.
    Image(&'static str),
}

const CONTROL_PLANE: Need = Need::Program("kube-apiserver");
const MOTO_IMAGE: &str = "SCALEPROOF_TEST_MOTO_IMAGE";
const MOTO: Need = Need::Image(MOTO_IMAGE);

impl Need {
    fn lack(&self) -> Option<String> {
        match self {
            Self::Program(name) => {
                which::which(name).err().map(|_| format!("{name} is not on PATH"))
            }
            Self::PythonModule(name) => {
                let find =
                    format!("import importlib.util; assert importlib.util.find_spec('{name}')");
                let found = Command::new("python3").args(["-c", &find]).output();
                (!found.is_ok_and(|found| found.status.success()))
                    .then(|| format!("python3 has no module {name}"))
            }
            Self::Image(name) => env::var(name).err().map(|_| format!("{name} names no image")),
        }
    }
}

fn test(name: impl Into<String>, needs: &[Need], body: impl FnOnce() + Send + 'static) -> Trial {
    let lack = needs.iter().find_map(Need::lack);
    Trial::ignorable_test(name, move || match lack {
        Some(lack) if env::var_os("SCALEPROOF_TEST_ALL").is_some() => Err(lack.into()),
        Some(lack) => Ok(Completion::ignored_with(format!("skipped: {lack}"))),
        None => {
            // The AWS SDK's futures overflow the usual stack in a build that is not optimised.
            let thread = std::thread::Builder::new().stack_size(32 << 20).spawn(body)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok(Completion::Completed)
        }
    })
}

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    // They mostly wait.
    arguments.test_threads.get_or_insert(4);
    let tests = [
        subjects::tests(),
        runs::tests(),
        deploy::tests(),
        page::tests(),
        cluster_contract::tests(),
        cloud_contract::tests(),
        clients::tests(),
        differential::tests(),
    ];
    libtest_mimic::run(&arguments, tests.into_iter().flatten().collect()).exit_code()
}
