name: Tests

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
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The released chapters are run from the history.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip

      - if: runner.os == 'Linux'
        run: make lint test
      - if: runner.os == 'Linux'
        run: make book

      - if: runner.os == 'macOS'
        run: make test

      # The Makefile needs a POSIX system, so this is `make test` spelt out.
      - if: runner.os == 'Windows'
        shell: bash
        env:
          PYTHONUTF8: "1" # The tests pass Chinese text through pipes and files.
        run: |
          python -m venv .venv
          source .venv/Scripts/activate
          python -m pip install --prefer-binary --editable ".[test]"
          python -m pytest -n auto --dist loadscope --nbval --nbval-current-env notebooks tests tensorlab docs README.md
