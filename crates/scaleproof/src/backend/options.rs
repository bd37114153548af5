//! The options that choose a cluster and a cloud.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::builder::{FalseyValueParser, TypedValueParser};
use clap::error::ErrorKind;
use scaleproof_world::cloud::EmulatorUrl;
use testcontainers::core::ImageReference;

/// Which cluster and cloud scenarios run on. Each option has an environment variable.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Backends")]
pub struct BackendOptions {
    /// The Kubernetes cluster
    #[arg(long, env = "SCALEPROOF_CLUSTER", value_name = "CLUSTER", default_value = "embedded")]
    pub cluster: ClusterKind,
    /// The folder that has the cluster's programs [default: PATH]
    #[arg(long, env = "SCALEPROOF_PROGRAMS", value_name = "DIR")]
    pub programs: Option<PathBuf>,
    /// kind's node image [default: kind's own]
    #[arg(long, env = "SCALEPROOF_KIND_IMAGE", value_name = "REF")]
    pub kind_image: Option<String>,
    /// Keep the kind cluster of each scenario that fails or is inconclusive, as it was left
    #[arg(long, env = "SCALEPROOF_KEEP", value_parser = FalseyValueParser::new())]
    pub keep: bool,
    /// Manifests whose roles are all that the subject has, on a real cluster
    #[arg(long, env = "SCALEPROOF_RBAC", value_name = "FILE")]
    pub rbac: Option<PathBuf>,
    /// Where groups and instances live
    #[arg(long, env = "SCALEPROOF_CLOUD", value_name = "CLOUD", default_value = "embedded")]
    pub cloud: CloudKind,
    /// The emulator's image, in place of the pinned one
    #[arg(long, env = "SCALEPROOF_CLOUD_IMAGE", value_name = "REF", conflicts_with = "cloud_url")]
    pub cloud_image: Option<ImageReference>,
    /// An emulator that is running already, in place of a container
    #[arg(long, env = "SCALEPROOF_CLOUD_URL", value_name = "URL", value_parser = Unquoted)]
    pub cloud_url: Option<EmulatorUrl>,
}

/// A kind of Kubernetes cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ClusterKind {
    /// The harness's own, in memory
    #[default]
    Embedded,
    /// etcd, kube-apiserver, kube-scheduler and kube-controller-manager, as processes
    Local,
    /// Clusters that kind makes in Docker
    Kind,
}

/// A store of groups and instances.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum CloudKind {
    /// The harness's own, in memory
    #[default]
    Embedded,
    /// LocalStack; needs LOCALSTACK_AUTH_TOKEN for a plan that has Auto Scaling
    Localstack,
    /// moto
    Moto,
}

impl BackendOptions {
    /// The options that would choose these backends again.
    pub(crate) fn as_args(&self) -> impl Iterator<Item = (&'static str, String)> {
        let text = |value: &dyn ToString| Some(value.to_string()).filter(|text| text != "embedded");
        [
            ("cluster", text(&self.cluster)),
            ("programs", self.programs.as_ref().map(|folder| folder.display().to_string())),
            ("kind-image", self.kind_image.clone()),
            ("rbac", self.rbac.as_ref().map(|file| file.display().to_string())),
            ("cloud", text(&self.cloud)),
            ("cloud-image", self.cloud_image.as_ref().map(ToString::to_string)),
            ("cloud-url", self.cloud_url.as_ref().map(ToString::to_string)),
        ]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
    }

    /// An option that would be ignored gives a run that is not the one asked for.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        match self {
            _ if self.cluster != ClusterKind::Kind && self.keep => {
                Err("--keep needs --cluster kind")
            }
            Self { kind_image: Some(_), .. } if self.cluster != ClusterKind::Kind => {
                Err("--kind-image needs --cluster kind")
            }
            Self { rbac: Some(_), cluster: ClusterKind::Embedded, .. } => {
                Err("--rbac needs --cluster local or --cluster kind")
            }
            Self { cloud_image: Some(_), cloud: CloudKind::Embedded, .. } => {
                Err("--cloud-image needs --cloud moto or --cloud localstack")
            }
            _ => Ok(()),
        }
    }
}

/// Parses an address without repeating a bad one, which may hold a password.
#[derive(Clone)]
struct Unquoted;

impl TypedValueParser for Unquoted {
    type Value = EmulatorUrl;

    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<EmulatorUrl, clap::Error> {
        value.to_string_lossy().parse().map_err(|problem| {
            clap::Error::raw(ErrorKind::InvalidValue, format!("--cloud-url: {problem}\n"))
        })
    }
}
