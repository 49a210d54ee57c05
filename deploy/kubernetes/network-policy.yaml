# Whoever reaches Ray can run code, so only its own nodes and the operator may. The service's port is open to all.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: corefeed-ray
spec:
  podSelector:
    matchLabels: {corefeed/ray: "true"}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {corefeed/ray: "true"}
        - namespaceSelector: {}
          podSelector:
            matchLabels: {app.kubernetes.io/name: kuberay-operator}
    - ports:
        - {port: 8765, protocol: TCP}
