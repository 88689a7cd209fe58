name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run

  # .ci/run and the Makefile need Linux. These run all but the browser tests, on the newest versions.
  other-systems:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    env:
      # Some tests read UTF-8 without naming it.
      PYTHONUTF8: "1"
    steps:
      # Tests compare files byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # XGBoost and LightGBM need OpenMP.
      - run: brew install libomp
        if: runner.os == 'macOS'
      - run: python -m pip install --editable ".[dev]"
      - run: python -m pip install --no-deps dcurves
      - run: python -m pytest -n 2 --dist loadgroup --ignore tests/browser
