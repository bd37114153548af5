//! Compact pods and nodes, and whether a pod can run on a node.
//!
//! Convert Kubernetes objects once with an [`Interner`], put them in a [`Layout`], and ask it.
//! It applies kube-scheduler's hard filters. What it cannot judge is in [`PodShape::unevaluated`].

mod catalog;
mod duration;
mod fit;
mod index;
mod intern;
mod layout;
mod node;
mod peers;
mod pod;
mod quantity;
mod requests;
mod resources;
mod selector;
mod tally;
mod topology;
mod volumes;

pub use catalog::{AttachLimits, Catalog, Claim, StorageClass, Volume};
pub use duration::{DurationError, format_duration, parse_duration};
pub use fit::{Misfit, Occupancy, admits};
pub use index::SelectorIndex;
pub use intern::{Interner, Name};
pub use layout::{Checkpoint, Demand, Layout};
pub use node::{NodeShape, Taint, TaintEffect};
pub use pod::{HostPort, Identity, PodShape, Tenant, Unevaluated};
pub use quantity::{QuantityError, parse_milli, parse_quantity};
pub use resources::Resources;
pub use selector::{Labels, Selector};
