# Needs CROWDQC_SECRET_KEY and POSTGRES_PASSWORD in a file named .env; docs/deploying.md shows how to make it.
name: crowdqc

x-crowdqc: &crowdqc
  build: .
  restart: unless-stopped
  environment:
    CROWDQC_SECRET_KEY: ${CROWDQC_SECRET_KEY:?Set it in .env}
    CROWDQC_URL: ${CROWDQC_URL:-http://localhost:8000}
    CROWDQC_METRICS_KEY: ${CROWDQC_METRICS_KEY:-}
    DATABASE_URL: postgres://crowdqc:${POSTGRES_PASSWORD:?Set it in .env}@postgres/crowdqc
    REDIS_URL: redis://redis/0
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *crowdqc
    command: serve --only web --host 0.0.0.0
    ports: ["127.0.0.1:8000:8000"]
  quick:
    <<: *crowdqc
    command: serve --only quick schedule
  long:
    <<: *crowdqc
    command: serve --only long
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: crowdqc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U crowdqc
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    # Jobs live in the database, so the broker needs no disk.
    command: redis-server --save ""

volumes:
  database:
