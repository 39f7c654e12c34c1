# For `make monitor`, which writes targets.json from the local stack's stack.json.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: cardhall
    file_sd_configs:
      - files: [targets.json]
