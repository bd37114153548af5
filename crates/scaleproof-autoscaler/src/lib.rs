//! The reference Kubernetes node autoscaler for AWS Auto Scaling groups.
