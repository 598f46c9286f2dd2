# Each target makes the environment that it needs. Only Python 3.11 or later is required.
# docs/testing.md says what each one proves.
PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and each would compile the package to bytecode again.
unexport PYTHONDONTWRITEBYTECODE
# A learner may have no compiler, so an older wheel beats a newer release that must be built.
INSTALL := -m pip install --quiet --prefer-binary --only-binary llvmlite,numba --editable
# In file order: the slowest files have the fewest tests, which xdist would leave until last.
PARALLEL := -n auto --dist loadscope --no-loadscope-reorder
CHAPTERS := --nbval --nbval-current-env notebooks
SUITE := -m pytest $(PARALLEL) $(CHAPTERS) tests tensorlab docs README.md

.PHONY: lab doctor grade test lint notebooks docs book oracle bench bench-ops bench-functions bench-convolution bench-chapters bounds coverage \
	cuda-check gpu-check browser install-check portable versions conda FORCE

lab doctor grade: .venv/notebooks.installed
	$(BIN)/tensorlab $@ $(ARGS)

test: .venv/test.installed
	$(BIN)/python $(SUITE)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

notebooks: .venv/test.installed
	$(BIN)/python -m scripts.refresh_notebooks notebooks/*.ipynb

docs: .venv/test.installed
	$(BIN)/python -m scripts.api_reference

# From nothing each time: Sphinx would not repeat a warning, nor notice a changed hint.
book: .venv/book.installed
	rm -rf build/book build/doctrees build/jupyter_execute
	$(BIN)/python -m sphinx --quiet --fail-on-warning --conf-dir book --doctree-dir build/doctrees . build/book
	$(BIN)/python -m book.links build/book
	@echo "Open build/book/index.html"

# TensorFlow 1's layers need tf_keras, which would bring a second TensorFlow with it.
oracle: .venv-peers/installed
	.venv-peers/bin/python -m pip install --quiet --no-deps "tf_keras==2.22.*"
	.venv-peers/bin/python -m pytest -n auto tests/oracle

bench: .venv-peers/installed
	.venv-peers/bin/python -m benchmarks $(ARGS)

bench-ops: .venv-peers/installed
	.venv-peers/bin/python -m benchmarks.everyday $(ARGS)

bench-functions: .venv-peers/installed
	.venv-peers/bin/python -m benchmarks.functions $(ARGS)

bench-convolution: .venv-peers/installed
	.venv-peers/bin/python -m benchmarks.convolution $(ARGS)

bench-chapters: .venv/test.installed
	$(BIN)/python -m benchmarks.chapters

# Numba's cache does not know about bounds checks, so checked kernels get a cache of their own.
# Checked loops never vectorise, which leaves the test for gather instructions nothing to look at.
bounds: .venv/test.installed
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/.cache/bounds $(BIN)/python -m pytest -n auto tests/ops/test_hostile.py tests/ops/test_large.py tests/kernels \
		--ignore tests/kernels/test_intel.py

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

browser: .venv/dev.installed book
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

# Exits with the reason, under any Python that cannot install tensorlab.
CHECK_PYTHON := -c 'import platform, sys; \
	newest = (3, 13) if (sys.platform, platform.machine()) == ("darwin", "x86_64") else (4, 0); \
	(3, 11) <= sys.version_info[:2] <= newest or sys.exit( \
	"tensorlab needs Python 3.11 or later (3.13 at most on an Intel Mac), and %s is %s.\n" \
	"Name another, as in: make lab PYTHON=python3.12" % (sys.executable, platform.python_version()))'

# An environment is made again if its Python is too old or gone, or if it was moved or half made.
.PRECIOUS: %/pyvenv.cfg
%/pyvenv.cfg: FORCE
	@{ test -f $@ && $*/bin/python $(CHECK_PYTHON) && $*/bin/pip --version; } >/dev/null 2>&1 || { \
		$(PYTHON) $(CHECK_PYTHON) && echo "Making $*" && $(PYTHON) -m venv --clear $*; }

.venv/%.installed: pyproject.toml .venv/pyvenv.cfg
	@echo "Installing into .venv. The first time, this takes a few minutes."
	$(BIN)/python $(INSTALL) ".[$*]"
	touch $@

# An environment of its own, for an extra that would disturb the main one.
.venv-%/installed: pyproject.toml .venv-%/pyvenv.cfg
	$(@D)/bin/python $(INSTALL) ".[$*]"
	touch $@
