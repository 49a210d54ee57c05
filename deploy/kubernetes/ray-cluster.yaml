# Encoders claim a share of a GPU; pair scoring and the graph step claim CPUs. No node needs the index's disk.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: corefeed-ray
spec:
  rayVersion: "2.61.0"
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
    template:
      metadata:
        labels: {corefeed/ray: "true"}
      spec:
        enableServiceLinks: false
        securityContext: {runAsNonRoot: true, runAsUser: 10001}
        containers:
          - name: head
            image: corefeed:0.2.0-cpu
            env:
              - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
              - {name: RAY_AUTH_MODE, value: token}
              - name: RAY_AUTH_TOKEN
                valueFrom: {secretKeyRef: {name: corefeed, key: ray-token}}
            resources:
              requests: {cpu: "1", memory: 4Gi}
              limits: {cpu: "1", memory: 4Gi}
  workerGroupSpecs:
    - groupName: encoders
      replicas: 1
      minReplicas: 0
      maxReplicas: 8
      rayStartParams:
        num-cpus: "0" # keeps the graph step off the GPU nodes
      template:
        metadata:
          labels: {corefeed/ray: "true"}
        spec:
          enableServiceLinks: false
          securityContext: {runAsNonRoot: true, runAsUser: 10001}
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
          containers:
            - name: encoder
              image: corefeed:0.2.0-cuda
              env:
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                - {name: RAY_AUTH_MODE, value: token}
                - name: RAY_AUTH_TOKEN
                  valueFrom: {secretKeyRef: {name: corefeed, key: ray-token}}
              resources:
                requests: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
                limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
    - groupName: graph
      replicas: 2
      minReplicas: 1
      maxReplicas: 16
      rayStartParams: {}
      template:
        metadata:
          labels: {corefeed/ray: "true"}
        spec:
          enableServiceLinks: false
          securityContext: {runAsNonRoot: true, runAsUser: 10001}
          containers:
            - name: worker
              image: corefeed:0.2.0-cpu
              env:
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                - {name: RAY_AUTH_MODE, value: token}
                - name: RAY_AUTH_TOKEN
                  valueFrom: {secretKeyRef: {name: corefeed, key: ray-token}}
              resources:
                requests: {cpu: "4", memory: 8Gi}
                limits: {cpu: "4", memory: 8Gi}
