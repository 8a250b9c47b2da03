# Kafka, the four workers, Prometheus and Grafana on one host. See docs/operations.md.
#
#   docker compose up --detach --wait
name: sensestream

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates

x-worker: &worker
  <<: *service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  stop_grace_period: 30s
  depends_on:
    kafka:
      condition: service_healthy
  # The later file wins. No setting goes under `environment`, which would win over both.
  env_file:
    - deploy/defaults.env
    - path: sensestream.env # your own SENSESTREAM_ variables
      required: false
  healthcheck:
    # Not /ready: a disambiguator that waits for a model is in good health.
    test:
      - CMD
      - python
      - -Sc
      - |
        import http.client, os, sys
        port = os.environ.get("SENSESTREAM_METRICS_PORT") or os.environ["DEFAULT_METRICS_PORT"]
        worker = http.client.HTTPConnection("127.0.0.1", int(port))
        worker.request("GET", "/live")
        sys.exit(worker.getresponse().status != 200)
    interval: 15s
    timeout: 10s
    start_period: 1m

services:
  kafka:
    <<: *service
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      CLUSTER_ID: c2Vuc2VzdHJlYW0tc29sbw
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://0.0.0.0:29092,HOST://0.0.0.0:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:29092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1" # with no replica, only the disk outlasts a power cut
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false" # the workers create them, with their settings
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "3"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/29092"]
      interval: 5s
      start_period: 2m

  parse:
    <<: *worker
    command: [worker, parse]
    environment:
      DEFAULT_METRICS_PORT: "9600"

  count:
    <<: *worker
    command: [worker, count]
    # LMDB knows its users by process id, so count and rebuild must not have the same one.
    # With no init, count is process 1, which rebuild never is.
    init: false
    volumes: ["store:/data"]
    environment:
      DEFAULT_METRICS_PORT: "9700"

  rebuild:
    <<: *worker
    command: [worker, rebuild]
    volumes: ["store:/data", "models:/models", "backups:/backups"]
    working_dir: /backups # so that what a command writes there outlasts the container
    environment:
      DEFAULT_METRICS_PORT: "9800"

  disambiguate:
    <<: *worker
    command: [worker, disambiguate]
    volumes: ["models:/models"]
    environment:
      DEFAULT_METRICS_PORT: "9900"

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 15s
      start_period: 1m

  grafana:
    <<: *service
    image: grafana/grafana:12.2.0
    ports: ["127.0.0.1:3000:3000"]
    env_file: deploy/grafana/grafana.env
    volumes:
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/sensestream.yml:ro
      - ./deploy/grafana/provider.yml:/etc/grafana/provisioning/dashboards/sensestream.yml:ro
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboards/sensestream.json:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]
      interval: 15s
      start_period: 1m

volumes:
  kafka:
  store:
  models:
  backups:
  prometheus:
  grafana:
