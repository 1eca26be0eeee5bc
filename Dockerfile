FROM python:3.11-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client tesseract-ocr \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home honestrag \
    && install --directory --owner honestrag --group honestrag /data /cache /documents

WORKDIR /app
COPY . .
# For models other than the default ones: --build-arg EXTRA=torch
ARG EXTRA=
RUN scripts/setup.sh $EXTRA

ENV PATH=/app/.venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    RAG_DATA_DIR=/data \
    RAG_CACHE_DIR=/cache \
    HF_HOME=/cache/huggingface
USER 10001
VOLUME ["/data", "/cache"]
EXPOSE 8000
CMD ["honestrag", "serve", "--host", "0.0.0.0"]
