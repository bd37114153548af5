//! Plans for small clusters.
#![cfg(test)]

mod founding;
mod growth;
mod removal;
mod shortcuts;
mod stage;
