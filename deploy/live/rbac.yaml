apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: scaleproof-autoscaler-write}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, update]}
  - {apiGroups: [""], resources: [events, pods/eviction], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: scaleproof-autoscaler-write}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scaleproof-autoscaler-write}
subjects: [{kind: ServiceAccount, name: scaleproof-autoscaler}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: scaleproof-autoscaler-write}
rules:
  # RBAC cannot limit a create to a name.
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [update, delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [scaleproof-autoscaler-protection]
    verbs: [patch]
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cluster-autoscaler]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: scaleproof-autoscaler-write}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scaleproof-autoscaler-write}
subjects: [{kind: ServiceAccount, name: scaleproof-autoscaler}]
