//! Telling people what the autoscaler sees and does, in Cluster Autoscaler's forms.

mod events;
mod status;

pub(crate) use self::events::{About, Events};
pub(crate) use self::status::StatusMap;
