apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: store
spec:
  template:
    spec:
      volumes:
        - {name: models, $patch: delete}
      containers:
        - name: rebuild
          volumeMounts:
            - {mountPath: /models, $patch: delete}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: maintenance
spec:
  template:
    spec:
      volumes:
        - {name: models, $patch: delete}
      containers:
        - name: maintenance
          volumeMounts:
            - {mountPath: /models, $patch: delete}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: disambiguate
spec:
  template:
    spec:
      affinity: null
      volumes: null
      containers:
        - name: disambiguate
          volumeMounts: null
