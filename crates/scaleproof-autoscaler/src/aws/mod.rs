//! The AWS calls that the autoscaler makes.
//!
//! The SDK never retries. A read is tried three times here; a write is repeated only by a caller
//! who has looked again, since a terminate must not be resent blindly.

mod action;
mod change;
mod describe;
mod ec2;
mod eks;
mod error;
mod pace;
mod selection;
mod service;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use aws_config::{Region, SdkConfig};
use aws_sdk_autoscaling::config::retry::RetryConfig;
use aws_sdk_autoscaling::config::{Builder, StalledStreamProtectionConfig};

pub(crate) use self::action::Action;
pub(crate) use self::change::NewGroup;
pub(crate) use self::describe::{Described, MachineSource, Placement, launch};
use self::ec2::Ec2;
pub(crate) use self::ec2::machine;
pub(crate) use self::eks::{EksDescription, Nodegroup};
pub(crate) use self::error::CloudError;
use self::pace::Pacer;
pub(crate) use self::selection::Selection;
use self::service::Service;
use crate::fence::Fence;
use crate::{Error, Options};

/// This bounds a network wait, so it does not shrink with the scan interval.
const READ_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Cloud {
    autoscaling: aws_sdk_autoscaling::Client,
    ec2: Ec2,
    eks: Service,
    selection: Selection,
    pub(crate) pacer: Arc<Pacer>,
}

impl Cloud {
    pub(crate) fn new(config: &SdkConfig, options: &Options, fence: Fence) -> Result<Self, Error> {
        let selection = Selection::new(options).ok_or(Error::NoGroups)?;
        let region = config.region().ok_or(Error::IncompleteAwsConfig("region; set AWS_REGION"))?;
        let overrides = options.cloud_config.clone().unwrap_or_default();
        let endpoint = |service| overrides.endpoint(service, region.as_ref());
        let service = |name| Service::new(name, config, region, endpoint(name));
        let mut autoscaling = Builder::from(config)
            .behavior_version_latest()
            .retry_config(RetryConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        if let Some(endpoint) = endpoint("autoscaling") {
            let signing_region = Region::new(endpoint.signing_region.clone());
            autoscaling = autoscaling.endpoint_url(&endpoint.url).region(signing_region);
        }
        let pacer = Arc::new(Pacer::new(options, fence));
        Ok(Self {
            autoscaling: aws_sdk_autoscaling::Client::from_conf(autoscaling.build()),
            ec2: Ec2::new(service("ec2")?, pacer.clone()),
            eks: service("eks")?,
            selection,
            pacer,
        })
    }
}
