# Everything, as in docker-compose.yml. For your own Kafka and S3, see external/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sensestream
resources:
  - workers
  - kafka.yaml
  - prometheus.yaml
  - grafana.yaml
  - ../prometheus
  - ../grafana
