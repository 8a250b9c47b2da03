apiVersion: 1
providers:
  - name: sensestream
    type: file
    options:
      path: /etc/grafana/dashboards
