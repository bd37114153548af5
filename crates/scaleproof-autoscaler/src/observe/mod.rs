//! Seeing the cluster and the cloud as the planner needs them.

mod cluster;
mod inventory;
mod objects;
mod priorities;
mod shelf;
mod slim;
mod watch;

pub(crate) use self::cluster::{ClusterCache, Stale};
pub(crate) use self::inventory::Inventory;
pub(crate) use self::objects::{EachKind, Kept, Objects};
