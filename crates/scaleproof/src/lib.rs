//! A conformance harness for Kubernetes node autoscalers on AWS Auto Scaling groups.
