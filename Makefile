PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: demo test lint mediamtx

demo: .venv/.base
	$(BIN)/emberwatch demo

test: .venv/.dev mediamtx
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The RTSP tests' server. It is pinned because later versions open more listeners.
mediamtx:
	@if command -v mediamtx >/dev/null; then :; \
	elif command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(CURDIR)/.tools -c conda-forge mediamtx=1.17; \
	else echo "The RTSP tests need mediamtx, or micromamba to install it."; fi

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/.base
