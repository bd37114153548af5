//! The cluster, cloud and gate that an autoscaler under test lives in.
