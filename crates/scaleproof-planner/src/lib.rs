//! Pure autoscaling decisions: a snapshot in, a plan with reasons out.
