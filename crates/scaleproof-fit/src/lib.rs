//! Compact pods and nodes, and whether a pod can run on a node.
//!
//! Convert Kubernetes objects once with an [`Interner`], keep an [`Occupancy`] for each node, and
//! ask [`fits`]. Constraints that `fits` cannot judge are listed in [`PodShape::unevaluated`].

mod duration;
mod fit;
mod intern;
mod node;
mod pod;
mod quantity;
mod resources;
mod selector;

pub use duration::{DurationError, format_duration, parse_duration};
pub use fit::{Misfit, Occupancy, admits, fits};
pub use intern::{Interner, Name};
pub use node::{NodeShape, Taint, TaintEffect};
pub use pod::{HostPort, PodShape, Toleration, Unevaluated};
pub use quantity::{QuantityError, parse_milli, parse_quantity};
pub use resources::Resources;
pub use selector::{Labels, Selector};
