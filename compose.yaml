# The whole suite with demo data: `docker compose up --wait`, then http://127.0.0.1:8080.
# It is for trying and developing: anyone can sign in as anyone, and the passwords below
# are public, so ports are published on loopback only and production refuses them.
# docs/running.md lists the settings.

x-images: &images
  GO_IMAGE: ${GO_IMAGE:-golang:1.26-alpine}
  RUNTIME_IMAGE: ${RUNTIME_IMAGE:-alpine:3.22}
  NATS_IMAGE: ${NATS_IMAGE:-nats:2.15-alpine}
  VALKEY_IMAGE: ${VALKEY_IMAGE:-valkey/valkey:9-alpine}

x-probe: &probe
  interval: 2s
  timeout: 5s
  retries: 5
  start_period: 60s

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

# All services share one image, which project-owner's entry builds.
x-service: &service
  <<: *confined
  image: ${COMPOSE_PROJECT_NAME}-services
  pull_policy: never
  stop_grace_period: 25s

x-environment: &environment
  APP_ENV: development
  LOG_LEVEL:
  NATS_URL: nats://nats:4222

x-healthy: &healthy
  condition: service_healthy

services:
  postgres:
    image: ${POSTGRES_IMAGE:-postgres:18-alpine}
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: insecure-demo-postgres
    configs:
      - source: databases
        target: /docker-entrypoint-initdb.d/databases.sql
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      <<: *probe
      # Over TCP, which stays closed until the first start has made the databases.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]

  valkey:
    <<: *confined
    build: { context: ., target: valkey, args: *images }
    command: [valkey-server, --dir, /state, --appendonly, "yes", --save, "", --requirepass, insecure-demo-valkey]
    environment:
      REDISCLI_AUTH: insecure-demo-valkey
    volumes: [valkey:/state]
    healthcheck:
      <<: *probe
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]

  nats:
    <<: *confined
    build: { context: ., target: nats, args: *images }
    command: [--config, /etc/roster-nats.conf, --jetstream, --store_dir, /state, --http_port, "8222"]
    environment:
      NATS_PASSWORD_PROJECT_OWNER: &owner-password insecure-demo-project-owner
      NATS_PASSWORD_SOURCE_WORKER: &worker-password insecure-demo-source-worker
      NATS_PASSWORD_PARTY_STUB: &party-password insecure-demo-party-stub
      NATS_PASSWORD_HTTP_EDGE: &edge-password insecure-demo-http-edge
      NATS_PASSWORD_ROSTERCTL: &operator-password insecure-demo-rosterctl
      NATS_PASSWORD_DEMO: insecure-demo-caller
    ports: ["127.0.0.1:${NATS_PORT:-4222}:4222"]
    volumes: [nats:/state]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]

  project-owner:
    <<: *service
    build: { context: ., target: services, args: *images }
    command: [project-owner]
    environment:
      <<: *environment
      NATS_PASSWORD: *owner-password
      OWNER_DATABASE_URL: postgres://project_owner:insecure-demo-owner-database@postgres/project_owner?sslmode=disable
      OWNER_GRANTS: demo=reader
      OWNER_FRESHNESS_BUDGET:
    depends_on: { postgres: *healthy, nats: *healthy }
    healthcheck:
      <<: *probe
      test: [CMD, project-owner, --health]

  party-stub:
    <<: *service
    command: [party-stub]
    environment:
      <<: *environment
      NATS_PASSWORD: *party-password
      PARTY_DATABASE_URL: postgres://party_stub:insecure-demo-party-database@postgres/party_stub?sslmode=disable
      PARTY_OIDC_ADDR: :8082
      PARTY_OIDC_ISSUER: &issuer http://127.0.0.1:${ISSUER_PORT:-8082}
      PARTY_OIDC_CLIENT_ID: &client-id roster
      PARTY_OIDC_CLIENT_SECRET: &client-secret insecure-demo-oidc-client
      PARTY_OIDC_REDIRECT_URLS: ${EDGE_PUBLIC_ORIGIN:-http://127.0.0.1:${STACK_PORT:-8080}}/auth/callback
      PARTY_OIDC_USERS: alice=Alice Lindqvist,bob=Bob Okafor,carol=Carol Nguyen,dave=Dave Moreau,erin=Erin Castellanos
    ports: ["127.0.0.1:${ISSUER_PORT:-8082}:8082"]
    depends_on: { postgres: *healthy, nats: *healthy }
    healthcheck:
      <<: *probe
      test: [CMD, party-stub, --health]

  provider-stub:
    <<: *service
    command: [provider-stub]
    environment:
      <<: *environment
      STUB_ADDR: :8090
      STUB_TOKEN: &waldur-token insecure-demo-waldur-token
      STUB_WEBHOOK_URL: http://source-worker:8081/notices/insecure-demo-webhook-secret
      STUB_STATE_FILE: /state/provider-stub.json
    ports: ["127.0.0.1:${STUB_PORT:-8090}:8090"]
    volumes: [provider-stub:/state]
    healthcheck:
      <<: *probe
      test: [CMD, provider-stub, --health]

  source-worker:
    <<: *service
    command: [source-worker]
    environment:
      <<: *environment
      NATS_PASSWORD: *worker-password
      WALDUR_URL: http://provider-stub:8090
      WALDUR_TOKEN: *waldur-token
      WALDUR_CUSTOMERS: c1000000000040008000000000000001
      WALDUR_INSTANCE: demo
      WORKER_NOTICE_ADDR: :8081
      WORKER_NOTICE_SECRET: insecure-demo-webhook-secret
    depends_on: { project-owner: *healthy, party-stub: *healthy, provider-stub: *healthy }
    healthcheck:
      <<: *probe
      test: [CMD, source-worker, --health]

  http-edge:
    <<: *service
    command: [http-edge]
    environment:
      <<: *environment
      NATS_PASSWORD: *edge-password
      EDGE_ADDR: :8080
      EDGE_PUBLIC_ORIGIN: ${EDGE_PUBLIC_ORIGIN:-http://127.0.0.1:${STACK_PORT:-8080}}
      VALKEY_URL: redis://default:insecure-demo-valkey@valkey:6379/0
      OIDC_ISSUER: *issuer
      OIDC_CLIENT_ID: *client-id
      OIDC_CLIENT_SECRET: *client-secret
      EDGE_OIDC_BACKCHANNEL_URL: http://party-stub:8082
      API_PROJECT_READ_FIXTURES:
      API_PROJECT_MEMBERS_FIXTURE:
      API_PROJECT_INVITATIONS_FIXTURE:
    ports: ["127.0.0.1:${STACK_PORT:-8080}:8080"]
    depends_on: { valkey: *healthy, project-owner: *healthy, party-stub: *healthy }
    healthcheck:
      <<: *probe
      test: [CMD, http-edge, --health]

  # docker compose run --rm rosterctl status
  rosterctl:
    <<: *service
    profiles: [tools]
    restart: "no"
    entrypoint: [rosterctl]
    environment:
      ROSTERCTL_NATS_URL: nats://nats:4222
      ROSTERCTL_NATS_USER: rosterctl
      ROSTERCTL_NATS_PASSWORD: *operator-password

configs:
  databases:
    content: |
      CREATE ROLE project_owner LOGIN PASSWORD 'insecure-demo-owner-database';
      CREATE DATABASE project_owner OWNER project_owner;
      CREATE ROLE party_stub LOGIN PASSWORD 'insecure-demo-party-database';
      CREATE DATABASE party_stub OWNER party_stub;
      REVOKE ALL ON DATABASE project_owner, party_stub FROM PUBLIC;

volumes:
  postgres:
  valkey:
  nats:
  provider-stub:
