//! Compact pods and nodes, and whether a pod can run on a node.
