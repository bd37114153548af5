//! What a subject can opt into beyond `@core`.

use serde::Deserialize;

/// A named set of behaviours. A scenario needs the capabilities that it is tagged with, and is
/// skipped for a subject whose profile does not declare them.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Capability {
    /// Keeps a group's minimum while deletions finish in the background.
    ActuationSnapshot,
    /// Removes a node only after it has been unneeded for a set time, and within minimums.
    RemovalCriteria,
    /// Creates groups, and deletes its own once they are empty.
    GroupRemoval,
    /// Scales marked groups only between zero and their maximum.
    AtomicGroups,
    /// Gives up capacity that the cloud cannot deliver.
    Placeholders,
    /// Obeys Cluster Autoscaler's annotations on nodes and pods.
    Annotations,
}
