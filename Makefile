PYTHON ?= python3
VENV ?= .venv
TORCH ?= torch==2.13.0
TANAKA ?= data/tanaka-ja-en
BIN := $(VENV)/bin

.PHONY: setup browser demo test bench-gpu

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "$(TORCH)" -e ".[dev]"
	touch $@

demo: setup
	$(BIN)/python -m induce.train +experiment=demo

# The report's tests need Chromium. Only root on Debian gets it installed; elsewhere they skip without it.
browser:
	@if ! command -v chromium >/dev/null && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && apt-get install -qq --no-install-recommends chromium >/dev/null; fi

test:
	$(MAKE) -j2 setup browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2

bench-gpu: setup
	$(BIN)/python benchmarks/gpu.py $(TANAKA)
