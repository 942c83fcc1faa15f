# A trial cluster. Its keys are public, so only Trino is published, and only on loopback.
name: tidemark

x-tidemark: &tidemark
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    TIDEMARK_COORDINATOR: http://coordinator:8080
    TIDEMARK_S3_ENDPOINT: http://store
    TIDEMARK_S3_ACCESS_KEY: &access-key tidemark
    TIDEMARK_S3_SECRET_KEY: &secret-key tidemark-trial

services:
  coordinator:
    <<: *tidemark
    depends_on: [store]
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ../etc/cluster/coordinator.properties:/etc/trino/config.properties:ro
      - ../etc/cluster/catalog:/etc/trino/catalog:ro

  worker:
    <<: *tidemark
    depends_on: [coordinator]
    volumes:
      - ../etc/cluster/worker.properties:/etc/trino/config.properties:ro
      - ../etc/cluster/catalog:/etc/trino/catalog:ro

  ingest:
    <<: *tidemark
    depends_on: [kafka, store]
    restart: on-failure
    healthcheck:
      disable: true
    command: [tidemark, ingest, --catalog, /opt/tidemark/etc/cluster/catalog/paimon.properties, --kafka, "kafka:9092", --topic, orders,
              --format, json, --table, plant.orders, --evolve, --primary-key, id]

  kafka:
    image: apache/kafka:4.3.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1

  store:
    image: andrewgaul/s3proxy
    environment:
      S3PROXY_IDENTITY: *access-key
      S3PROXY_CREDENTIAL: *secret-key
      S3PROXY_IGNORE_UNKNOWN_HEADERS: "true"
    # A folder of /data is a bucket
    volumes: ["lake:/data/lake"]

volumes:
  lake:
