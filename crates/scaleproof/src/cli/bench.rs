//! `scaleproof bench`.

use std::path::{Path, PathBuf};

use super::{outcome, progress};
use crate::bench::{HEADING, Workload, measure, ratio_row, row};
use crate::source::unknown;
use crate::{ClusterKind, Interrupt, RunOptions, Runner, SetupError};

const REFERENCE_PROGRAM: &str = "scaleproof-autoscaler";

type Named = (String, Runner);

#[derive(clap::Args)]
pub(super) struct Bench {
    /// Workloads by name; `main` and `further` stand for all of their kind
    #[arg(value_name = "WORKLOAD", default_value = "main", value_parser = workloads)]
    workloads: Vec<Vec<Workload>>,
    /// A build of Cluster Autoscaler to compare with; may be repeated
    #[arg(long, value_name = "PATH")]
    against: Vec<PathBuf>,
    /// The share of each workload's nodes and pods to use
    #[arg(long, value_name = "SHARE", default_value = "1", value_parser = share)]
    scale: f64,
    #[command(flatten)]
    options: RunOptions,
}

fn workloads(name: &str) -> Result<Vec<Workload>, String> {
    let all = || Workload::MAIN.into_iter().chain(Workload::FURTHER);
    match (name, all().find(|workload| workload.name == name)) {
        ("main", _) => Ok(Workload::MAIN.into()),
        ("further", _) => Ok(Workload::FURTHER.into()),
        (_, Some(workload)) => Ok(vec![workload]),
        (_, None) => Err(unknown("workload", name, all().map(|workload| workload.name))),
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| *share > 0.0 && *share <= 1.0)
        .ok_or("expected a number above 0, up to 1")
}

impl Bench {
    /// Returns the exit code.
    pub fn execute(&self) -> Result<u8, SetupError> {
        let (own, rivals) = self.subjects()?;
        outcome::say(HEADING);
        let mut code = 0;
        for workload in self.workloads.iter().flatten().map(|workload| workload.scaled(self.scale))
        {
            let measured = |(name, runner): &Named| {
                let waiting = progress::spinner("Measuring");
                let figures = measure(runner, workload);
                drop(waiting);
                if runner.is_interrupted() {
                    return Err(SetupError::Interrupted);
                }
                outcome::say(&row(&workload, name, &figures));
                Ok(figures.ok())
            };
            let figures = measured(&own)?;
            let others: Vec<_> = rivals
                .iter()
                .filter_map(|rival| measured(rival).transpose())
                .collect::<Result<_, _>>()?;
            if let Some(figures) = figures.as_ref().filter(|_| !others.is_empty()) {
                outcome::say(&ratio_row(figures, &others));
            }
            code = if figures.is_some() { code } else { 2 };
        }
        Ok(code)
    }

    /// The subject and its rivals, each tried.
    fn subjects(&self) -> Result<(Named, Vec<Named>), SetupError> {
        let mut options = self.options.clone();
        if options.backends.cluster != ClusterKind::Embedded
            || options.image.is_some()
            || options.out.is_some()
        {
            return Err(SetupError::Mismatch(
                "a benchmark measures a process on the embedded cluster, and prints its figures; leave out --cluster, --image and --out".into(),
            ));
        }
        if options.subject.as_deref().is_none_or(|name| name == "reference")
            && options.from.is_none()
        {
            let beside = std::env::current_exe()?.with_file_name(REFERENCE_PROGRAM);
            options.binary.get_or_insert(if beside.is_file() {
                beside
            } else {
                REFERENCE_PROGRAM.into()
            });
        }
        let interrupt = Interrupt::on_signals()?;
        let own = options.runner(interrupt.clone())?;
        let mut rivals = Vec::new();
        for binary in &self.against {
            let (subject, binary) = (Some("cluster-autoscaler".to_owned()), Some(binary.clone()));
            let options = RunOptions { subject, binary, from: None, ..options.clone() };
            let name = options.binary.as_deref().and_then(Path::file_name).unwrap_or_default();
            rivals.push((
                name.display().to_string(),
                own.for_another(options.find_subject(&interrupt)?),
            ));
        }
        for runner in rivals.iter().map(|(_, runner)| runner).chain([&own]) {
            runner.preflight().map_err(SetupError::Preflight)?;
        }
        Ok(((own.subject().name().to_owned(), own), rivals))
    }
}
