PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

LOWEST := .venv/lowest
# Slow tests that say little about a library's version: simulations, signals and traced imports.
NOT_CORE := browser benchmarks analysis/test_changes.py inference/test_perfect_models.py \
	cli/test_interrupts.py inputs/test_traces.py

.PHONY: site docs test test-system test-lowest lint

site: $(INSTALLED)
	$(BIN)/evalreport build studies/ -o site

# The reference pages on study keys, commands and results.
docs: $(INSTALLED)
	$(BIN)/python scripts/reference.py

# loadgroup keeps tests that share a slow fixture in one worker.
test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadgroup -m 'not system'

# The tests that drive a browser, start processes or servers, or try whole studies end to end.
test-system: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadgroup -m system

# The core tests, on the lowest version of each library that pyproject.toml allows.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/pytest -n 2 --dist loadgroup -m 'not dask and not frozen' \
		$(addprefix --ignore tests/,$(NOT_CORE))

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("evalreport needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]'
	@# These would hold pandas at 2, though what the tests use of them works on 3.
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps dcurves \
		statsforecast adagio coreforecast fugue tqdm triad utilsforecast
	touch $@

# Only what users install is held down, to the lowest version with a wheel for this Python.
# The tools of the tests stay as new as that lets them be.
$(LOWEST)/.installed: $(INSTALLED)
	rm -rf $(LOWEST)
	$(BIN)/uv venv --quiet --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST)/bin/python --resolution lowest-direct \
		--only-binary :all: --extra forecast --extra optuna --extra skops --no-deps -o $(LOWEST)/versions.txt pyproject.toml
	$(BIN)/uv pip install --quiet --python $(LOWEST)/bin/python \
		--constraints $(LOWEST)/versions.txt --editable '.[dev,forecast]'
	touch $@
