PYTHON ?= python3
BIN := .venv/bin

# The tests run side by side, a process to a core.
test: export OPENBLAS_NUM_THREADS := 1

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/gnembed demo

test: .venv/.installed-dev
	$(BIN)/pytest -n auto -ra

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[chips,dev]"
	touch $@ .venv/.installed
