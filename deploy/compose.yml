# Three controllers, three NATS servers and PostgreSQL on one Docker host.
# docs/reference/availability.md says how to start it. Every port is published on loopback only.
name: spawner

x-controller: &controller
  image: spawner
  pull_policy: never # nats-config builds it
  restart: unless-stopped
  stop_grace_period: 20s # to hand its networks over
  environment:
    SPAWNER_DATABASE_URL: postgres://spawner@postgres/spawner?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    SPAWNER_NATS_URL: nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
    SPAWNER_NATS_SECRET: ${SPAWNER_NATS_SECRET:?set it in deploy/.env}
    SPAWNER_NETWORK_SECRET: ${SPAWNER_NETWORK_SECRET:?set it in deploy/.env}
    SPAWNER_ADMIN_TOKEN: ${SPAWNER_ADMIN_TOKEN:?set it in deploy/.env}
  depends_on:
    postgres: { condition: service_healthy }
    nats-1: { condition: service_started }
    nats-2: { condition: service_started }
    nats-3: { condition: service_started }

x-nats: &nats
  image: nats:2.15-alpine
  restart: unless-stopped
  depends_on:
    nats-config: { condition: service_completed_successfully }

services:
  controller-1:
    <<: *controller
    command: controller --name controller-1 --peer-url https://controller-1:1337 --advertise https://127.0.0.1:1337
    ports: ["127.0.0.1:1337:1337"]
    volumes: ["controller-1:/data"]
  controller-2:
    <<: *controller
    command: controller --name controller-2 --peer-url https://controller-2:1337 --advertise https://127.0.0.1:1338
    ports: ["127.0.0.1:1338:1337"]
    volumes: ["controller-2:/data"]
  controller-3:
    <<: *controller
    command: controller --name controller-3 --peer-url https://controller-3:1337 --advertise https://127.0.0.1:1339
    ports: ["127.0.0.1:1339:1337"]
    volumes: ["controller-3:/data"]

  nats-config:
    image: spawner
    build: { context: .., dockerfile: deploy/Dockerfile }
    pull_policy: build
    user: root
    environment:
      SPAWNER_NATS_SECRET: ${SPAWNER_NATS_SECRET:?set it in deploy/.env}
    entrypoint:
      - sh
      - -ec
      - |
        umask 077
        for name in nats-1 nats-2 nats-3; do
          spawner nats-config --name $$name --routes nats-1:6222,nats-2:6222,nats-3:6222 --no-tls > /config/$$name.conf
        done
    volumes: ["nats-config:/config"]
  nats-1:
    <<: *nats
    command: -c /config/nats-1.conf
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["nats-config:/config:ro", "nats-1:/var/lib/nats"]
  nats-2:
    <<: *nats
    command: -c /config/nats-2.conf
    ports: ["127.0.0.1:4223:4222"]
    volumes: ["nats-config:/config:ro", "nats-2:/var/lib/nats"]
  nats-3:
    <<: *nats
    command: -c /config/nats-3.conf
    ports: ["127.0.0.1:4224:4222"]
    volumes: ["nats-config:/config:ro", "nats-3:/var/lib/nats"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: spawner
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username spawner
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]

volumes:
  controller-1:
  controller-2:
  controller-3:
  nats-config:
  nats-1:
  nats-2:
  nats-3:
  postgres:
