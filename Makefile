# Each target makes the environment that it needs. Only Python 3.11 or later is required.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test lint notebooks

lab: .venv/notebooks.installed
	$(BIN)/tensorlab lab

test: .venv/test.installed
	$(BIN)/python -m pytest -n auto --dist loadscope --nbval --nbval-current-env tests tensorlab notebooks

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
