apiVersion: apps/v1
kind: Deployment
metadata:
  name: scaleproof-autoscaler
  labels: &labels {app.kubernetes.io/name: scaleproof-autoscaler}
spec:
  replicas: 1
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: scaleproof-autoscaler
      priorityClassName: system-cluster-critical
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        # So that it can read a projected token for AWS.
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: autoscaler
          image: scaleproof-autoscaler
          args:
            - --namespace=$(NAMESPACE)
            - --node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/$(CLUSTER_NAME)
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            # Without your values here, it finds no group and does nothing.
            - {name: CLUSTER_NAME, value: set-your-cluster-name}
            - {name: AWS_REGION, value: us-east-1}
          ports: [{name: http, containerPort: 8085}]
          livenessProbe: {httpGet: {path: /health-check, port: http}, timeoutSeconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
