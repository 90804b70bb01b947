# Blindpanel behind HTTPS, on one machine. Put BLINDPANEL_URL and POSTGRES_PASSWORD in .env beside this file, then:
#   docker compose up --build --wait
# Any other setting in .env reaches Blindpanel too. See docs/deploying.md.
name: blindpanel

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # which rotates

x-settings: &settings
  BLINDPANEL_HOME: /data
  BLINDPANEL_URL: ${BLINDPANEL_URL:?Put your public address in deploy/.env, such as https://example.org/lab}
  DATABASE_URL: postgresql://blindpanel@postgres/blindpanel
  # Outside the URL, where symbols would have to be encoded.
  PGPASSWORD: ${POSTGRES_PASSWORD:?Put a new one in deploy/.env, such as the output of openssl rand -hex 24}
  REDIS_URL: redis://redis:6379/0
  # Docker chooses the proxy's address from these. No server publishes a port, so nothing else can call one.
  BLINDPANEL_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16

x-blindpanel: &blindpanel
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      EXTRAS: ${BLINDPANEL_EXTRAS:-}
  init: true
  read_only: true
  cap_drop: [ALL]
  env_file:
    - { path: .env, required: false }
  environment: *settings
  volumes: ["home:/data", /tmp] # /tmp on disk, as uploads and exports pass through it
  networks: [outer, inner]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-web: &web
  <<: *blindpanel
  environment:
    <<: *settings
    # Only the workers call models.
    OPENAI_API_KEY: ""
    ANTHROPIC_API_KEY: ""
  stop_grace_period: 20s

services:
  proxy:
    <<: *service
    image: caddy:2.11-alpine
    command: [sh, /etc/blindpanel/start]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE, DAC_OVERRIDE] # the second to read ./proxy, whoever owns it
    environment:
      BLINDPANEL_URL: ${BLINDPANEL_URL:-}
      BLINDPANEL_SERVERS: web-1:8000 web-2:8000
      BLINDPANEL_CADDY_OPTIONS: ${BLINDPANEL_CADDY_OPTIONS:-}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes: ["./proxy:/etc/blindpanel:ro", "certificates:/data"]
    networks: [outer]
    depends_on:
      web-1: { condition: service_healthy }
      web-2: { condition: service_healthy }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 15s
    stop_grace_period: 20s

  web-1: *web
  web-2: *web

  worker:
    <<: *blindpanel
    command: [blindpanel, worker]
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD, /opt/blindpanel/healthy.py, worker]
      interval: 30s
      timeout: 20s
      start_period: 120s
    stop_grace_period: 630s # it first stores the replies in flight, and a call may last ten minutes

  scheduler:
    <<: *blindpanel
    command: [blindpanel, scheduler]
    healthcheck:
      test: [CMD, /opt/blindpanel/healthy.py, scheduler]
      interval: 30s
      start_period: 120s

  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=200] # each of Blindpanel's processes keeps a pool
    environment:
      POSTGRES_USER: blindpanel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [inner]
    shm_size: 256m
    healthcheck:
      # Over TCP, which the first start's temporary server does not listen on.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, blindpanel]
      interval: 5s
      start_period: 60s
    stop_grace_period: 60s

  redis:
    <<: *service
    image: redis:7-alpine
    command: [redis-server, --save, ""] # a message is only a wake-up call
    user: redis
    read_only: true
    cap_drop: [ALL]
    networks: [inner]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

networks:
  outer:
  inner:
    internal: true

volumes:
  database:
  home: # the secret key, the price list, downloads and models
  certificates:
