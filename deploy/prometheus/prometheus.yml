# For Compose and Kubernetes, where the name SERVICE-metrics resolves to each process of a service.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: cardhall
    dns_sd_configs:
      - names: [gateway-metrics, table-metrics, wallet-metrics, matchmaking-metrics, leaderboard-metrics]
        type: A
        port: 8350
        refresh_interval: 10s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        regex: (.+)-metrics
        target_label: service
