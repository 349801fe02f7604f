name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # The runners have no GPU, and the CPU build of torch is a fraction of the size.
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 70
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: CHROMIUM="$(command -v google-chrome)" .ci/run

  smoke:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.13" }
          - { os: ubuntu-latest, python: "3.14" }
          - { os: macos-latest, python: "3.12" }
          - { os: windows-latest, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install .
      - run: isqa-bench leaderboard --check
      - name: Play, compare, view and submit, outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          isqa-bench run --sender prageo --feedback none,gradcam --budget 0.03 --limit 32 --metric cost
          isqa-bench compare runs/*
          isqa-bench view runs/*
          isqa-bench submit runs --board leaderboards/smoke
          isqa-bench leaderboard --replay

  page:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install -e ".[docs,play,rl]"
      - name: Fill in CLIP's column, which stays empty where its weights cannot be had
        run: isqa-bench leaderboard --judge clip-distance leaderboards/scenes-v1
      - name: Keep CLIP's distances, which need no measuring again once committed
        uses: actions/upload-artifact@v5
        with:
          name: replays
          path: leaderboards/*/replays.json
      - name: Build the manual, with the leaderboards under leaderboards/
        run: mkdocs build --strict
      - uses: actions/upload-pages-artifact@v4
        with:
          path: build/site

  publish:
    needs: page
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
