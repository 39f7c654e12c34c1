# kubectl apply -k deploy. docs/deploying.md has the steps, and makes the two Secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cardhall

images:
  - { name: cardhall, newName: registry.example.com/cardhall, newTag: 0.1.0 }

resources:
  - kubernetes/services.yaml
  - kubernetes/postgres.yaml
  - kubernetes/nats.yaml
  - kubernetes/monitoring.yaml
  - kubernetes/network.yaml

patches:
  - path: kubernetes/every-service.yaml
    target: { kind: Deployment, labelSelector: tier=service }

configMapGenerator:
  - { name: settings, files: [cardhall.toml] }
  - { name: nats, files: [nats.conf] }
  - { name: prometheus, files: [prometheus/prometheus.yml, prometheus/alerts.yml] }
  - { name: grafana-datasource, files: [grafana/datasource.yml] }
  - { name: grafana-provider, files: [grafana/provider.yml] }
  - name: grafana-dashboards
    files:
      - grafana/dashboards/overview.json
      - grafana/dashboards/tables.json
      - grafana/dashboards/money.json
      - grafana/dashboards/pipeline.json
