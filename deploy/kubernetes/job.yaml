# Tests the GPUs of one node. Set the image, the node, and the number of GPUs in both places.
apiVersion: batch/v1
kind: Job
metadata:
  name: gpuvet
spec:
  backoffLimit: 0 # a second try could hide an intermittent fault
  activeDeadlineSeconds: 1800
  ttlSecondsAfterFinished: 604800
  template:
    spec:
      runtimeClassName: nvidia # remove it where the cluster has no such class, as on GKE
      restartPolicy: Never
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/hostname: NODE
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gpuvet
          image: localhost/gpuvet:latest
          imagePullPolicy: IfNotPresent
          args: [--level=standard, --deadline=20m, --expect-devices=1, --format=json, --quiet]
          resources:
            limits:
              nvidia.com/gpu: 1
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
