# For Compose and Kubernetes alike: in both, a service's name resolves to all of its replicas.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: sensestream-parse
    dns_sd_configs:
      - {names: [parse], type: A, port: 9600, refresh_interval: 15s}
  - job_name: sensestream-count
    dns_sd_configs:
      - {names: [count], type: A, port: 9700, refresh_interval: 15s}
  - job_name: sensestream-rebuild
    dns_sd_configs:
      - {names: [rebuild], type: A, port: 9800, refresh_interval: 15s}
  - job_name: sensestream-disambiguate
    dns_sd_configs:
      - {names: [disambiguate], type: A, port: 9900, refresh_interval: 15s}
