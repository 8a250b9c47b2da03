apiVersion: v1
kind: Namespace
metadata:
  name: sensestream
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Nothing in here asks for a password, so other namespaces are kept out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: same-namespace
spec:
  podSelector: {}
  ingress:
    - from:
        - podSelector: {}
