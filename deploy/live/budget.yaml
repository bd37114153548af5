apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: scaleproof-autoscaler}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: scaleproof-autoscaler}}
