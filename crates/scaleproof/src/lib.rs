//! A conformance harness for Kubernetes node autoscalers on AWS Auto Scaling groups.
//!
//! ```text
//! feature -> steps -> world <-> gate <-> subject
//!                                |
//!                              trace -> invariants, checks -> verdict
//! ```
//!
//! To run the built-in suite against the reference autoscaler:
//!
//! ```
//! use scaleproof::{Interrupt, Profile, Runner, Subject, Suite, Verdict};
//!
//! let subject = Subject::reference(Profile::load("reference")?)?;
//! let runner = Runner::new(subject, 1, Interrupt::default());
//! let suite = Suite::built_in()?.select(Some(&"@UP-01".parse()?), None);
//! assert_eq!(runner.run(&suite.scenarios()[0]).verdict, Verdict::Passed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
#[cfg(target_os = "linux")]
mod bench;
mod call_kind;
mod capability;
pub mod cli;
mod docker;
mod expected;
mod explore;
mod interrupt;
mod judge;
pub mod kubeconfig;
mod log;
mod options;
mod process_group;
mod profile;
mod report;
mod runner;
mod settings;
mod source;
mod stage;
mod steps;
mod subject;
mod suite;
mod testing;
mod timing;
mod verdict;

pub use backend::{BackendOptions, CloudKind, ClusterKind, Lease, Venue};
pub use capability::Capability;
pub use expected::Verdicts;
pub use explore::{Counts, Exploration, Finding, Limits};
pub use interrupt::Interrupt;
pub use options::{RunOptions, SetupError};
pub use profile::Profile;
pub use runner::{Report, Runner};
pub use scaleproof_world::trace;
pub use source::{Source, SourceError};
pub use steps::{Argument, Scene, Steps};
pub use subject::{Subject, SubjectError, Wiring};
pub use suite::{Scenario, Shard, Suite, Tags};
pub use testing::{Tests, test_main};
pub use verdict::{Failure, Verdict};
