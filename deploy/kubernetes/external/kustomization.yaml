# The workers alone, on your own Kafka, with models on S3. Put your values in the literals, and
# passwords and keys in a secret named sensestream. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sensestream
resources: [../workers]
configMapGenerator:
  - name: sensestream
    behavior: merge
    literals:
      - SENSESTREAM_BROKERS=kafka.invalid:9093
      - SENSESTREAM_TLS=true
      - SENSESTREAM_CONNECT_TIMEOUT=15
      - SENSESTREAM_MODELS=s3://YOUR_BUCKET/models
patches:
  - path: no-models-volume.yaml
  - patch: '{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: models}, $patch: delete}'
  - target: {name: follow-store}
    patch: '{apiVersion: v1, kind: Any, metadata: {name: any}, $patch: delete}'
  - target: {kind: NetworkPolicy}
    patch: |
      # Your Prometheus is in another namespace.
      - op: add
        path: /spec/ingress/-
        value:
          ports: [{port: 9600}, {port: 9700}, {port: 9800}, {port: 9900}]
