# One pod owns the index. Its workers are the Ray cluster's.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: corefeed
spec:
  serviceName: corefeed
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: corefeed, app.kubernetes.io/component: service}
  template:
    metadata:
      labels: {app.kubernetes.io/name: corefeed, app.kubernetes.io/component: service, corefeed/ray: "true"}
    spec:
      # Kubernetes would otherwise set COREFEED_PORT to tcp://…
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: corefeed
          image: corefeed:0.2.0-cpu
          args: [serve, --host, 0.0.0.0, --port, "8765", --hide-token]
          env:
            - {name: COREFEED_RAY, value: "corefeed-ray-head-svc:6379"}
            - {name: COREFEED_RECLUSTER_SCHEDULE, value: "off"} # the CronJob does it
            - {name: RAY_AUTH_MODE, value: token}
            - name: RAY_AUTH_TOKEN
              valueFrom: {secretKeyRef: {name: corefeed, key: ray-token}}
            - name: COREFEED_TOKEN
              valueFrom: {secretKeyRef: {name: corefeed, key: token}}
          ports:
            - {name: http, containerPort: 8765}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {memory: 12Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: index, mountPath: /data}
            - {name: shared-memory, mountPath: /dev/shm}
      volumes:
        - {name: shared-memory, emptyDir: {medium: Memory}}
  volumeClaimTemplates:
    - metadata:
        name: index
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: corefeed
spec:
  selector: {app.kubernetes.io/name: corefeed, app.kubernetes.io/component: service}
  ports:
    - {name: http, port: 8765, targetPort: http}
