//! What an autoscaler under test lives in: a cluster, a cloud, and the one gate that leads to both.
//!
//! ```text
//! scenario --stages--> World <--> Gate <--> subject
//!                        |         |
//!                        +-> Trace <+
//! ```
//!
//! All state sits behind one lock. Each change runs the controllers until nothing moves, and
//! what takes time (a boot, a shutdown) waits on one agenda. So the order of events depends
//! only on the order of calls and on the seed.

mod agenda;
mod backend;
mod clock;
pub mod cloud;
mod cluster;
pub mod gate;
mod machines;
pub mod staging;
pub mod trace;
mod world;

pub use backend::{BackendError, Backends};
pub use clock::Clock;
pub use cluster::ApiServer;
pub use machines::Pace;
pub use world::World;
