# Asks the service to recluster. The run is the service's, so this pod needs neither the index nor a model.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: corefeed-recluster
spec:
  schedule: "*/15 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 7200
      template:
        spec:
          restartPolicy: Never
          enableServiceLinks: false
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 10001}
          containers:
            - name: recluster
              image: corefeed:0.2.0-cpu
              command:
                - python
                - -c
                - |
                  import os, urllib.request
                  headers = {"Authorization": "Bearer " + os.environ["COREFEED_TOKEN"].strip()}
                  request = urllib.request.Request(os.environ["SERVICE_URL"] + "/api/recluster", b"", headers)
                  print(urllib.request.urlopen(request).read().decode())
              env:
                - {name: SERVICE_URL, value: "http://corefeed:8765"}
                - name: COREFEED_TOKEN
                  valueFrom: {secretKeyRef: {name: corefeed, key: token}}
              resources:
                requests: {cpu: 50m, memory: 64Mi}
                limits: {memory: 128Mi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
