PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/.tools/sbin:$(PATH):/usr/sbin

.PHONY: demo test lint servers weights

demo: .venv/.base
	$(BIN)/emberwatch demo --seconds 70

test: .venv/.dev servers
	OMP_NUM_THREADS=1 $(BIN)/pytest -m "not live" --numprocesses 2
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

# The shipped files, from 0.1.0's checkpoint. DATA holds the four datasets of docs/model.md.
SETS = $(foreach set,fire-and-smoke incidents fire-only smoke-only,--data $(DATA)/$(set))
SCENES = --scene-pattern '^s\d+'
SHIPPED = src/emberwatch/detect
weights: .venv/.dev
	mkdir -p runs/weights
	git show 2766f16:$(SHIPPED)/ember.safetensors > runs/weights/start.safetensors
	git show 2766f16:$(SHIPPED)/ember.onnx > runs/weights/start.onnx
	$(BIN)/emberwatch train $(SETS) $(SCENES) --weights runs/weights/start.safetensors \
		--recipe site --epochs 17 --validate-every 2 --out runs/weights/site
	$(BIN)/emberwatch average $(foreach n,1 2 3,runs/weights/site/best.safetensors) \
		runs/weights/start.safetensors --out $(SHIPPED)/ember.safetensors
	$(BIN)/emberwatch export $(SHIPPED)/ember.safetensors $(SETS) --out $(SHIPPED)/ember.onnx
	$(BIN)/emberwatch train-second-look $(SETS) $(SCENES) --model runs/weights/start.onnx \
		--out $(SHIPPED)/second_look.onnx
