//! The AWS calls that the autoscaler makes.
//!
//! The SDK never retries: a terminate must not be resent blindly, and every other call is repeated
//! by its caller or by the next loop.

mod change;
mod describe;
mod ec2;
mod eks;
mod error;
mod service;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use aws_config::SdkConfig;
use aws_sdk_autoscaling::config::retry::RetryConfig;
use aws_sdk_autoscaling::config::{Builder, StalledStreamProtectionConfig};
use scaleproof_planner::OWNER_TAG;

pub(crate) use self::change::NewGroup;
pub(crate) use self::describe::{Described, MachineSource, Placement};
use self::ec2::Ec2;
pub(crate) use self::eks::Nodegroup;
pub(crate) use self::error::CloudError;
use self::service::Service;
use crate::options::{Bounds, TagQuery};
use crate::{Error, Options};

/// This bounds a network wait, so it does not shrink with the scan interval.
const READ_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Cloud {
    autoscaling: aws_sdk_autoscaling::Client,
    ec2: Ec2,
    eks: Service,
    named: BTreeMap<String, Bounds>,
    tag_queries: Vec<TagQuery>,
    /// Long, because a write that lands after it was given up for lost is not accounted for.
    write_timeout: Duration,
}

impl Cloud {
    pub(crate) fn new(config: &SdkConfig, options: &Options) -> Result<Self, Error> {
        let named: BTreeMap<_, _> =
            options.nodes.iter().map(|g| (g.name.clone(), g.bounds)).collect();
        let mut tag_queries = options.node_group_auto_discovery.clone();
        if let Some(cluster) = options.creating_for() {
            tag_queries.push(TagQuery(vec![(OWNER_TAG.to_owned(), Some(cluster.to_owned()))]));
        }
        if named.is_empty() && tag_queries.is_empty() {
            return Err(Error::NoGroups);
        }
        let (ec2, eks) = (Ec2(Service::new("ec2", config)?), Service::new("eks", config)?);
        let autoscaling = Builder::from(config)
            .behavior_version_latest()
            .retry_config(RetryConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        Ok(Self {
            autoscaling: aws_sdk_autoscaling::Client::from_conf(autoscaling.build()),
            ec2,
            eks,
            named,
            tag_queries,
            write_timeout: READ_TIMEOUT.max(options.max_node_provision_time),
        })
    }
}

async fn within<T, E: Into<CloudError>>(
    limit: Duration,
    call: impl Future<Output = Result<T, E>>,
) -> Result<T, CloudError> {
    let reply = tokio::time::timeout(limit, call).await.map_err(CloudError::uncertain)?;
    reply.map_err(Into::into)
}
