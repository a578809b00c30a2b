# Three nodes on PostgreSQL. docs/installing.md says how to start them.
name: downbeat

x-node: &node
  build: ..
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
  environment:
    DOWNBEAT_DB: postgres://downbeat@postgres/downbeat
    PGPASSWORD: ${POSTGRES_PASSWORD:?}
    DOWNBEAT_SECRET_KEY: ${DOWNBEAT_SECRET_KEY:?}
    DOWNBEAT_ADMIN_PASSWORD: ${DOWNBEAT_ADMIN_PASSWORD:?}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: downbeat
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      # By TCP, which the image opens only once it has made the database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, downbeat]
      interval: 2s
      retries: 30

  node-1: { <<: *node, ports: ["127.0.0.1:8080:8080"] }
  node-2: { <<: *node, ports: ["127.0.0.1:8081:8080"] }
  node-3: { <<: *node, ports: ["127.0.0.1:8082:8080"] }

  seed:
    build: ..
    depends_on:
      node-1: { condition: service_healthy }
    healthcheck: { disable: true }
    environment:
      DOWNBEAT_URL: http://node-1:8080
      DOWNBEAT_ADMIN_PASSWORD: ${DOWNBEAT_ADMIN_PASSWORD:?}
    volumes: [./seed.yaml:/data/seed.yaml:ro]
    entrypoint: [sh, -ec]
    command:
      - printenv DOWNBEAT_ADMIN_PASSWORD | downbeat login admin && downbeat apply seed.yaml

volumes:
  database:
