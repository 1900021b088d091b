PYTHON ?= python3
VENV ?= .venv
TORCH ?= torch==2.13.0
TANAKA ?= data/tanaka-ja-en
BIN := $(VENV)/bin

.PHONY: setup demo test bench-gpu

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "$(TORCH)" -e ".[dev]"
	touch $@

demo: setup
	$(BIN)/python -m induce.train +experiment=demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2

bench-gpu: setup
	$(BIN)/python benchmarks/gpu.py $(TANAKA)
