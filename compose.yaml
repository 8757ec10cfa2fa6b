# Two servers and two workers on PostgreSQL, behind Caddy. docs/deployment.md says what goes in .env.
name: hookwatch

x-hookwatch: &hookwatch
  build: .
  env_file: .env
  environment:
    HOOKWATCH_DATABASE_URL: postgresql://hookwatch@database/hookwatch
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    # Hookwatch does not start without this or HOOKWATCH_SECRET_KEY_FILE.
    HOOKWATCH_SECRET_KEY: ${HOOKWATCH_SECRET_KEY:-}
    HOOKWATCH_PUBLIC_URL: ${HOOKWATCH_PUBLIC_URL:-http://localhost}
    HOOKWATCH_TRUSTED_PROXIES: "1"
  depends_on:
    database:
      condition: service_healthy
  deploy:
    replicas: 2
  init: true
  restart: unless-stopped
  # Long enough for a call to a provider to finish.
  stop_grace_period: 60s

services:
  web:
    <<: *hookwatch
    command: [serve, --host, 0.0.0.0, --no-worker]

  worker:
    <<: *hookwatch
    command: [worker]
    healthcheck:
      disable: true

  proxy:
    image: caddy:2
    command: [sh, /caddy.sh, "web:8000"]
    environment:
      HOOKWATCH_PUBLIC_URL: ${HOOKWATCH_PUBLIC_URL:-http://localhost}
      HOOKWATCH_CAPTURE_URL: ${HOOKWATCH_CAPTURE_URL:-}
      CADDY_OPTIONS: ${CADDY_OPTIONS:-}
      CADDY_TLS: ${CADDY_TLS:-}
    ports:
      - "${LISTEN_ADDRESS:-127.0.0.1}:80:80"
      - "${LISTEN_ADDRESS:-127.0.0.1}:443:443"
    volumes:
      - ./deploy/caddy.sh:/caddy.sh:ro
      - certificates:/data
    depends_on: [web]
    restart: unless-stopped

  database:
    image: postgres:15
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: hookwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hookwatch]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  certificates:
  database:
