apiVersion: 1
providers:
  - name: Cardhall
    folder: Cardhall
    type: file
    options: { path: /etc/grafana/dashboards }
