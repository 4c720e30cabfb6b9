# docker compose up                          Kafka, a worker, and the sample's alerts
# docker compose --profile monitoring up     the same, with Prometheus on 127.0.0.1:9090
# docker compose --profile gpu up --scale worker=0      a CUDA worker in place of the CPU one
# docker compose --profile forward up        with alerts sent to UCD_FORWARD_URL
name: ucd

x-ucd: &ucd
  image: ucd:cpu
  build: { context: ., dockerfile: deploy/Dockerfile }
  environment: &settings
    UCD_BROKER: kafka:19092
  depends_on:
    kafka: { condition: service_healthy }

x-worker: &worker
  <<: *ucd
  restart: unless-stopped
  stop_grace_period: 15s
  environment: &worker-settings
    <<: *settings
    UCD_METRICS_HOST: 0.0.0.0 # inside the compose network; the port is not published
    UCD_METRICS_PORT: 9464
  volumes: [ucd-data:/data]
  networks:
    default: { aliases: [workers] }
  healthcheck: &ready
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/readyz')"]
    interval: 10s
    start_period: 2m

services:
  kafka:
    image: apache/kafka:4.1.2
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka-data:/var/lib/kafka/data]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:19092"]
      interval: 10s
      timeout: 10s
      retries: 12

  worker: *worker

  worker-gpu:
    <<: *worker
    profiles: [gpu]
    image: ucd:cuda
    build: { context: ., dockerfile: deploy/Dockerfile, args: { TORCH: cu130 } }
    environment:
      <<: *worker-settings
      UCD_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  sample:
    <<: *ucd
    image: ucd:sample # its own tag, so that two builds do not race for one
    volumes: ["./streams/sample.jsonl:/sample.jsonl:ro"]
    entrypoint: [sh, -c, "ucd publish /sample.jsonl && exec ucd alerts"]
    init: true

  forward:
    <<: *ucd
    profiles: [forward]
    image: ucd:forward
    command: [forward]
    restart: unless-stopped
    healthcheck: *ready
    environment: # those with no value come from your shell
      <<: *worker-settings
      UCD_FORWARD_URL:
      UCD_FORWARD_SECRET:
      UCD_FORWARD_TO:
      UCD_COOP_USER_TYPE:
      UCD_COOP_CONTENT_TYPE:
      UCD_COOP_POLICY:
    networks:
      default: { aliases: [workers] } # the name that Prometheus scrapes

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro"]

volumes:
  kafka-data:
  ucd-data:
