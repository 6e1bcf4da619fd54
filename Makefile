PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/.tools/sbin:$(PATH):/usr/sbin

.PHONY: demo test lint servers

demo: .venv/.base
	$(BIN)/emberwatch demo --seconds 70

test: .venv/.dev servers
	$(BIN)/pytest -m "not live"
	$(BIN)/pytest -m live --numprocesses 3

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# For the service's tests. MediaMTX is pinned because later versions open more listeners.
servers:
	@if command -v mediamtx >/dev/null && command -v mosquitto >/dev/null && command -v ntfy >/dev/null; then :; \
	elif command -v micromamba >/dev/null; then rm -rf .tools; \
		micromamba create --quiet --yes --prefix $(CURDIR)/.tools -c conda-forge mediamtx=1.17 mosquitto=2.0 ntfy; \
	else echo "Some tests need mediamtx, mosquitto and ntfy, or micromamba to install them."; fi

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/.base
