name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian has Chromium as an ordinary package; Ubuntu has it only as a snap.
    container:
      image: python:3.11-bookworm
      options: --init
    timeout-minutes: 40
    env:
      RAG_CACHE_DIR: /var/cache/honestrag
      HF_HOME: /var/cache/huggingface
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Keep the downloaded programs and models
        uses: actions/cache@v4
        with:
          path: |
            /var/cache/honestrag
            /var/cache/huggingface
          key: models-${{ hashFiles('inference/*.py', 'honestrag_site/settings.py', 'requirements/*.txt') }}
      - run: .ci/run
