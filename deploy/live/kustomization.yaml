# In Cluster Autoscaler's place: two replicas, which may write.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-system
resources: [../base, rbac.yaml, budget.yaml]
replicas: [{name: scaleproof-autoscaler, count: 2}]
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/metadata/annotations
        value:
          prometheus.io/scrape: "true"
          prometheus.io/port: "8085"
      - op: add
        path: /spec/template/spec/topologySpreadConstraints
        value:
          - topologyKey: kubernetes.io/hostname
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector: {matchLabels: {app.kubernetes.io/name: scaleproof-autoscaler}}
