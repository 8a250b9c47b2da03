# Count and rebuild map one LMDB file, so they share a pod.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: store
spec:
  replicas: 1 # never more
  serviceName: count
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
      annotations:
        kubectl.kubernetes.io/default-container: rebuild # it has all the volumes
    spec:
      shareProcessNamespace: true # LMDB knows its users by process id
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # or each start would open private files to the group
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: count
          image: sensestream
          args: [worker, count, --metrics-port, "9700"]
          envFrom:
            - configMapRef: {name: sensestream}
            - secretRef: {name: sensestream, optional: true}
          ports:
            - {name: count, containerPort: 9700}
          startupProbe:
            httpGet: {path: /live, port: count}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /live, port: count}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: count}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
        - name: rebuild
          image: sensestream
          args: [worker, rebuild, --metrics-port, "9800"]
          workingDir: /backups # so that what a command writes there outlasts the container
          envFrom:
            - configMapRef: {name: sensestream}
            - secretRef: {name: sensestream, optional: true}
          ports:
            - {name: rebuild, containerPort: 9800}
          startupProbe:
            httpGet: {path: /live, port: rebuild}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /live, port: rebuild}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: rebuild}
            timeoutSeconds: 10
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 12Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: models, mountPath: /models}
            - {name: backups, mountPath: /backups}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: models}
        - name: backups
          persistentVolumeClaim: {claimName: backups}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: models
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
# Room for one backup of a full store and its models.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: backups
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 60Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: count
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: store}
  ports:
    - {name: metrics, port: 9700}
---
apiVersion: v1
kind: Service
metadata:
  name: rebuild
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: store}
  ports:
    - {name: metrics, port: 9800}
