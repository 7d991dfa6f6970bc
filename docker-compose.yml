# A development server: `docker compose up --build`. Its keys and passwords are Nakama's well-known
# defaults, so its ports are published on loopback only.
services:
  postgres:
    image: postgres:16.8-alpine
    environment:
      POSTGRES_DB: nakama
      POSTGRES_PASSWORD: localdb
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      # By TCP, since the image's first, temporary server answers on its Unix socket.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "postgres", "-d", "nakama"]
      interval: 3s
      timeout: 3s
      retries: 20

  nakama:
    build: .
    depends_on:
      postgres:
        condition: service_healthy
    # A published port cannot reach the container's loopback, so the server listens on the container's own network.
    entrypoint:
      - /bin/sh
      - -ec
      - >-
        /nakama/nakama migrate up --database.address postgres:localdb@postgres:5432/nakama &&
        exec /nakama/nakama --config /nakama/data/local.yml --database.address postgres:localdb@postgres:5432/nakama
        --runtime.env DOUKI_DEVELOPMENT=isolated --socket.address 0.0.0.0 --console.address 0.0.0.0
        --runtime.env DOUKI_UDP_LISTEN=0.0.0.0:7352 --runtime.env DOUKI_WEBTRANSPORT_LISTEN=0.0.0.0:7355
    environment:
      NAKAMA_TELEMETRY: "0"
    ports:
      - 127.0.0.1:7349:7349 # gRPC
      - 127.0.0.1:7350:7350 # API, sockets and the playground
      - 127.0.0.1:7351:7351 # console
      - 127.0.0.1:7352:7352/udp
      - 127.0.0.1:7355:7355/udp # WebTransport
    healthcheck:
      test: ["CMD", "/nakama/nakama", "healthcheck"]
      interval: 10s
      timeout: 5s
      retries: 5
    # Longer than shutdown_grace_sec in local.yml, so that matches are saved before Docker kills.
    stop_grace_period: 20s
    restart: unless-stopped

volumes:
  data:
