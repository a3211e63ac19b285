PYTHON ?= python3
BIN := .venv/bin
TOOLS := $(CURDIR)/.venv/tools

# The tests run side by side, a process to a core.
test: export OPENBLAS_NUM_THREADS := 1
test: export PATH := $(PATH):$(TOOLS)/micropython/bin:$(TOOLS)/platformio/bin

.PHONY: bench demo test lint tools

demo: .venv/.installed
	$(BIN)/gnembed demo

test: .venv/.installed-dev
	$(BIN)/pytest -n auto -ra

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Rewrites the tables of docs/benchmarks.md, which names the compilers that it needs.
bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks.peers --write
	$(BIN)/python -m benchmarks.host_times --write

# For the tests of `gnembed export`, which skip without them. Needs micromamba.
tools: | $(BIN)/pip
	test -x "$(TOOLS)/micropython/bin/micropython" || \
	    micromamba create --quiet --yes --prefix "$(TOOLS)/micropython" --channel conda-forge micropython
	$(PYTHON) -m venv "$(TOOLS)/platformio"
	"$(TOOLS)/platformio/bin/pip" install --quiet --disable-pip-version-check "platformio>=6.2"

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[chips,dev]"
	touch $@ .venv/.installed

.venv/.installed-bench: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[chips,bench]"
	touch $@ .venv/.installed
