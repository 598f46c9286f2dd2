# Each target makes the environment that it needs. Only Python 3.11 or later is required.
# docs/testing.md says what each one proves.
PYTHON ?= python3
BIN := .venv/bin
PARALLEL := -n auto --dist loadscope
CHAPTERS := --nbval --nbval-current-env notebooks
SUITE := -m pytest $(PARALLEL) $(CHAPTERS) tests tensorlab docs README.md

.PHONY: lab test lint notebooks docs oracle bench bench-chapters bounds coverage cuda-check \
	gpu-check browser install-check portable versions conda

lab: .venv/notebooks.installed
	$(BIN)/tensorlab lab

test: .venv/test.installed
	$(BIN)/python $(SUITE)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

notebooks: .venv/test.installed
	$(BIN)/python -m tests.refresh_notebooks notebooks/*.ipynb

docs: .venv/test.installed
	$(BIN)/python -m tests.api_reference

oracle: .venv-peers/installed
	.venv-peers/bin/python -m pytest -n auto tests/oracle

bench: .venv-peers/installed
	.venv-peers/bin/python -m tests.benchmarks $(ARGS)

bench-chapters: .venv/test.installed
	$(BIN)/python -m tests.benchmarks.chapters

# Numba's cache does not know about bounds checks, so checked kernels get a cache of their own.
bounds: .venv/test.installed
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/.cache/bounds $(BIN)/python -m pytest -n auto tests/ops/test_hostile.py tests/ops/test_large.py tests/kernels

# Uncompiled kernels are slow, so these are the tests with small inputs.
coverage: .venv/dev.installed
	NUMBA_DISABLE_JIT=1 $(BIN)/coverage run -m pytest -W ignore::RuntimeWarning \
		tests/ops/test_values.py tests/ops/test_hostile.py tests/text/test_batches.py \
		tests/text/test_keys.py tests/kernels/test_every_path.py tests/kernels/test_runs.py \
		tests/kernels/test_threads.py tests/kernels/test_memory.py::test_a_freed_block_is_reused
	$(BIN)/coverage report

cuda-check: .venv-ptx/installed
	.venv-ptx/bin/python -m pytest $(PARALLEL) tests/cuda

gpu-check: .venv-ptx/installed
	.venv-ptx/bin/python -m tests.cuda

browser: .venv/dev.installed
	$(BIN)/python -m pytest tests/browser

install-check: .venv/test.installed
	$(BIN)/python -m pytest tests/install $(ARGS)

portable: .venv/test.installed
	NUMBA_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest $(PARALLEL) $(CHAPTERS)
	NUMBA_NUM_THREADS=3 NUMBA_CPU_NAME=generic $(BIN)/python -m pytest $(PARALLEL) $(CHAPTERS)

conda:
	micromamba create --yes --prefix $(CURDIR)/.venv-conda --file environment.yml
	.venv-conda/bin/python $(SUITE)

# The oldest Python, NumPy and Numba that pyproject.toml allows, then Python 3.13 with the newest.
versions:
	python3.11 -m venv .venv-oldest
	.venv-oldest/bin/pip install --quiet --editable ".[test]" numba==0.61.0 numpy==2.0.0
	NUMBA_CACHE_DIR=$(CURDIR)/.cache/oldest .venv-oldest/bin/python $(SUITE)
	python3.13 -m venv .venv-newest
	.venv-newest/bin/pip install --quiet --editable ".[test]"
	.venv-newest/bin/python $(SUITE)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

# An environment of its own, for an extra that would disturb the main one.
.venv-%/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --editable ".[$*]"
	touch $@
