# What a dry run and the real thing share. It may read, and nothing else.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-system
resources: [rbac.yaml, deployment.yaml]
