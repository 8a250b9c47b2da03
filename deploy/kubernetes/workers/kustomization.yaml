apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - parse.yaml
  - store.yaml
  - disambiguate.yaml
  - follow-store.yaml
  - maintenance.yaml
images:
  - name: sensestream
    newTag: 0.1.0 # add newName for your registry
configMapGenerator:
  - name: follow-store
    files: [follow_store.py]
  - name: sensestream
    literals:
      - SENSESTREAM_BROKERS=kafka:29092
      - SENSESTREAM_CONNECT_TIMEOUT=120
      - SENSESTREAM_METRICS_HOST=0.0.0.0
      - SENSESTREAM_LOG_FORMAT=json
