# Put POSTGRES_PASSWORD in .env, then: docker compose up --detach. docs/admin/scaling.md says more.
name: honestrag

x-role: &role
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://honestrag:${POSTGRES_PASSWORD:?put one in .env, as from openssl rand -hex 16}@database/honestrag
    RAG_PUBLIC_URL: ${RAG_PUBLIC_URL:-http://localhost:8000}
    RAG_ALLOWED_HOSTS: ${RAG_ALLOWED_HOSTS:-web,host.docker.internal}
    RAG_DATA_DIR: /data
    RAG_CACHE_DIR: /cache
  volumes:
    - data:/data
    - cache:/cache
    - ${DOCUMENTS_FOLDER:-no-folder}:/documents:ro

services:
  database:
    image: pgvector/pgvector:pg18
    # The last three keep failed statements and their rows, which may quote a document, out of its log.
    command: >-
      postgres -c max_connections=200 -c shared_buffers=1GB -c jit=off
      -c log_min_error_statement=panic -c log_min_messages=log -c log_error_verbosity=terse
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: honestrag
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env, as from openssl rand -hex 16}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, honestrag]
      interval: 5s
      retries: 60

  web:
    <<: *role
    command: [honestrag, web, /documents, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      database:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client; server = http.client.HTTPConnection("127.0.0.1", 8000);
          server.request("GET", "/api/v1/health"); raise SystemExit(server.getresponse().status != 200)
      interval: 15s
      timeout: 10s
      start_period: 30m # the first start downloads and converts the models

  worker:
    <<: *role
    command: [honestrag, worker]
    depends_on:
      database:
        condition: service_healthy
    healthcheck:
      test: [CMD, honestrag, worker, --check]
      interval: 60s
      timeout: 30s
      start_period: 1m

  # docs/admin/opensearch.md says how to move to it. It has no password, so none of its ports is published.
  opensearch:
    image: opensearchproject/opensearch:3.5.0
    profiles: [opensearch]
    restart: unless-stopped
    environment:
      discovery.type: single-node
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      OPENSEARCH_JAVA_OPTS: -Xms2g -Xmx2g
    ulimits:
      nofile: 65536
    volumes:
      - opensearch:/usr/share/opensearch/data
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"]
      interval: 15s
      start_period: 2m

  ollama:
    image: ollama/ollama
    profiles: [ollama]
    restart: unless-stopped
    volumes:
      - ollama:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]
      interval: 30s

volumes:
  database:
  data:
  cache:
  no-folder:
  ollama:
  opensearch:
