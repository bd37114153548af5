# Beside Cluster Autoscaler. It is not scraped, since its metrics have the same names.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --dry-run}
      - op: add
        path: /spec/template/metadata/annotations
        value: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}
