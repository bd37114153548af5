//! Seeing the cluster and the cloud as the planner needs them.

mod cluster;
mod inventory;
mod priorities;

pub(crate) use self::cluster::ClusterCache;
pub(crate) use self::inventory::Inventory;
