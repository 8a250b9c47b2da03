# One broker and no replicas: enough to start with, not to keep what you cannot send again.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kafka
spec:
  serviceName: kafka
  selector:
    matchLabels: {app: kafka}
  template:
    metadata:
      labels: {app: kafka}
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kafka
          image: apache/kafka:4.1.0
          env:
            - {name: CLUSTER_ID, value: "c2Vuc2VzdHJlYW0tc29sbw"}
            - {name: KAFKA_NODE_ID, value: "1"}
            - {name: KAFKA_PROCESS_ROLES, value: "broker,controller"}
            - {name: KAFKA_CONTROLLER_QUORUM_VOTERS, value: "1@localhost:9093"}
            - {name: KAFKA_CONTROLLER_LISTENER_NAMES, value: "CONTROLLER"}
            - {name: KAFKA_INTER_BROKER_LISTENER_NAME, value: "INSIDE"}
            - {name: KAFKA_LISTENERS, value: "INSIDE://0.0.0.0:29092,CONTROLLER://localhost:9093"}
            - {name: KAFKA_ADVERTISED_LISTENERS, value: "INSIDE://kafka:29092"}
            - {name: KAFKA_LISTENER_SECURITY_PROTOCOL_MAP, value: "INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT"}
            # Not the volume's root, where Kafka would trip over lost+found.
            - {name: KAFKA_LOG_DIRS, value: "/var/lib/kafka/data/log"}
            # With no replica, only the disk outlasts a power cut.
            - {name: KAFKA_LOG_FLUSH_INTERVAL_MESSAGES, value: "1"}
            - {name: KAFKA_AUTO_CREATE_TOPICS_ENABLE, value: "false"}
            - {name: KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR, value: "1"}
            - {name: KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS, value: "3"}
            - {name: KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR, value: "1"}
            - {name: KAFKA_TRANSACTION_STATE_LOG_MIN_ISR, value: "1"}
          ports:
            - {name: kafka, containerPort: 29092}
          startupProbe:
            tcpSocket: {port: kafka}
            failureThreshold: 30
          livenessProbe:
            tcpSocket: {port: kafka}
            timeoutSeconds: 10
          readinessProbe:
            tcpSocket: {port: kafka}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 500m, memory: 1536Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/kafka/data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: kafka
spec:
  clusterIP: None
  publishNotReadyAddresses: true # the broker looks up its own name
  selector: {app: kafka}
  ports:
    - {name: kafka, port: 29092}
