# A node-problem-detector of its own for GPU nodes, which keeps their condition GPUFailed. Set the image.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gpuvet-npd
  namespace: kube-system
data:
  # The default timeout, 5 s, is shorter than the quick level. A rule's may not exceed the plugin's.
  gpuvet.json: |
    {
      "plugin": "custom",
      "pluginConfig": {
        "invoke_interval": "1h",
        "timeout": "90s",
        "max_output_length": 80,
        "concurrency": 1
      },
      "source": "gpuvet",
      "conditions": [
        {"type": "GPUFailed", "reason": "NoGPUFailure", "message": "gpuvet has found no fault"}
      ],
      "rules": [
        {
          "type": "permanent",
          "condition": "GPUFailed",
          "reason": "GPUTestFailed",
          "path": "/opt/gpuvet/kubernetes/npd-plugin",
          "args": ["--deadline", "60s"],
          "timeout": "80s"
        }
      ]
    }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gpuvet-npd
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gpuvet-npd
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-problem-detector"}
subjects:
  - {kind: ServiceAccount, name: gpuvet-npd, namespace: kube-system}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpuvet-npd
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: gpuvet-npd}
  template:
    metadata:
      labels: {app: gpuvet-npd}
    spec:
      serviceAccountName: gpuvet-npd
      hostPID: true # or nvidia-smi would not show other pods' programs, and busy GPUs would look idle
      runtimeClassName: nvidia
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      containers:
        - name: detector
          image: localhost/gpuvet-npd:latest
          imagePullPolicy: IfNotPresent
          args: [--config.custom-plugin-monitor=/config/gpuvet.json, --port=0, --prometheus-port=0]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            # Sees every GPU without taking one from the scheduler.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
      volumes:
        - name: config
          configMap: {name: gpuvet-npd}
