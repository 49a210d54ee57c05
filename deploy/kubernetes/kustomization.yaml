# Needs the KubeRay operator, and a secret named corefeed with the keys `token` and `ray-token`:
# docs/operations.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service.yaml
  - ray-cluster.yaml
  - network-policy.yaml
  - recluster.yaml
