apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: grafana-settings
    envs: [grafana.env]
  - name: grafana-files
    files: [datasource.yml, provider.yml, dashboard.json]
