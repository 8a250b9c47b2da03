# Frees the models' volume when the store moves to another node. See follow_store.py.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: follow-store
spec:
  selector:
    matchLabels: {app: follow-store}
  template:
    metadata:
      labels: {app: follow-store}
    spec:
      serviceAccountName: follow-store
      shareProcessNamespace: true # as process 1, Python would ignore SIGTERM
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: follow-store
          image: sensestream
          command: [python, /script/follow_store.py]
          args: ["https://kubernetes.default.svc", /var/run/secrets/kubernetes.io/serviceaccount]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: script, mountPath: /script}
      volumes:
        - name: script
          configMap: {name: follow-store}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: follow-store
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: follow-store
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: follow-store
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: follow-store}
subjects:
  - {kind: ServiceAccount, name: follow-store}
