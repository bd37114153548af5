apiVersion: v1
kind: ServiceAccount
metadata: {name: scaleproof-autoscaler}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: scaleproof-autoscaler-read}
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, replicationcontrollers]
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [csinodes, storageclasses], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: scaleproof-autoscaler-read}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scaleproof-autoscaler-read}
subjects: [{kind: ServiceAccount, name: scaleproof-autoscaler}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: scaleproof-autoscaler-read}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-priority-expander]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [scaleproof-autoscaler-protection]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: scaleproof-autoscaler-read}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scaleproof-autoscaler-read}
subjects: [{kind: ServiceAccount, name: scaleproof-autoscaler}]
