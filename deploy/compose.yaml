# The whole stack on one host. docs/deploying.md has the steps.
name: cardhall

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  CARDHALL_CONFIG: /etc/cardhall/cardhall.toml
  CARDHALL_SECRETS: /etc/cardhall/secrets
  CARDHALL_GATEWAY: gateway:7350
  CARDHALL_DATABASE_URL: postgresql://cardhall:${POSTGRES_PASSWORD:?run deploy/make-passwords}@postgres/cardhall
  CARDHALL_DATABASE_CAPACITY: ${DATABASE_CAPACITY:-50GB}
  CARDHALL_NATS_URL: nats://cardhall:${NATS_PASSWORD:?run deploy/make-passwords}@nats:4222

x-service: &service
  <<: *confined
  image: cardhall
  pull_policy: never
  read_only: true
  environment: *settings
  volumes:
    - ./cardhall.toml:/etc/cardhall/cardhall.toml:ro
    - secrets:/etc/cardhall/secrets:ro
  depends_on:
    secrets: { condition: service_completed_successfully }
    postgres: { condition: service_healthy }
    nats: { condition: service_healthy }
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8350/readyz')"]
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  # Makes whichever secrets are missing, and exits. It alone may write to their volume.
  secrets:
    <<: *confined
    restart: "no"
    image: cardhall
    pull_policy: build
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [secrets]
    environment: { CARDHALL_SECRETS: /etc/cardhall/secrets }
    volumes: ["secrets:/etc/cardhall/secrets"]

  gateway:
    <<: *service
    command: [serve, gateway]
    networks: { default: { aliases: [gateway-metrics] } }
    ports: ["127.0.0.1:7350:7350", "127.0.0.1:7380:7380"]
    ulimits: { nofile: 65536 }

  table:
    <<: *service
    # Gateways reach each table process by its own container's name.
    entrypoint: [sh, -c, 'CARDHALL_ADVERTISE="$$HOSTNAME:7350" exec cardhall "$$@"', sh]
    command: [serve, table]
    networks: { default: { aliases: [table-metrics] } }
    deploy: { replicas: 2 }

  wallet:
    <<: *service
    command: [serve, wallet]
    networks: { default: { aliases: [wallet-metrics] } }

  matchmaking:
    <<: *service
    command: [serve, matchmaking]
    networks: { default: { aliases: [matchmaking-metrics] } }

  leaderboard:
    <<: *service
    command: [serve, leaderboard]
    networks: { default: { aliases: [leaderboard-metrics] } }

  postgres:
    <<: *confined
    image: postgres:15
    user: "999:999"
    command: [postgres, --max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: cardhall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-passwords}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cardhall]
      interval: 5s
      start_period: 60s

  nats:
    <<: *confined
    image: nats:2.11-alpine
    user: "65534:65534"
    command: [nats-server, --config, /etc/nats/nats.conf]
    environment:
      QUOTED_PASSWORD: '"${NATS_PASSWORD:?run deploy/make-passwords}"'
      QUOTED_FOLLOWER_PASSWORD: '"${NATS_FOLLOWER_PASSWORD:?run deploy/make-passwords}"'
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
      interval: 5s

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    user: "65534:65534"
    ports: ["127.0.0.1:7390:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    user: "472"
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-passwords}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/cardhall.yml:ro
      - ./grafana/provider.yml:/etc/grafana/provisioning/dashboards/cardhall.yml:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

volumes:
  secrets:
  postgres:
  prometheus:
  grafana:
