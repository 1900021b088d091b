PYTHON ?= python3
VENV ?= .venv
TORCH ?= torch==2.13.0
BIN := $(VENV)/bin

# Three test processes keep two cores busy while one waits for the disk or a browser. Idle threads must not spin.
PYTEST := OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist worksteal

.PHONY: setup programs demo quick test lint pytest test-gpu bench-gpu

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile "$(TORCH)" -e ".[dev]"
	@# pip would compile on one core. Some packages ship files that are not meant to compile, or that we hardly import.
	$(BIN)/python -m compileall -qq -j 0 -x 'site-packages/(.*/tests|transformers/models)/' $(VENV)/lib induce || true
	touch $@

demo: setup
	$(BIN)/python -m induce.train +experiment=demo

# The report's tests need Chromium, and the catalogues' need msgfmt. Only root on Debian gets them installed; elsewhere
# those tests skip without them.
programs:
	@if ! { command -v chromium && command -v msgfmt; } >/dev/null && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; \
		then apt-get update -qq && apt-get install -qq --no-install-recommends chromium gettext >/dev/null; fi

quick: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(PYTEST) -m "not slow"

test:
	$(MAKE) -j2 setup programs
	$(MAKE) -j2 lint pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

pytest: setup
	$(PYTEST)

# The two GPU targets install nothing: without `make setup`, any $(PYTHON) that has torch, Triton, NumPy and Numba will
# do, with pytest for the tests.
GPU_PYTHON = PYTHONPATH=".$${PYTHONPATH:+:$$PYTHONPATH}" $(if $(wildcard $(VENV)/installed),$(BIN)/python,$(PYTHON))
GPU_TESTS := $(patsubst %,tests/cluster/test_%.py,kernels devices models pr pitman_yor best_labels phrase_labels) \
	tests/cluster/pcfg/test_inside.py tests/scorers/transformer/test_learner.py

# ARGS go to pytest.
test-gpu:
	$(GPU_PYTHON) -m pytest $(GPU_TESTS) $(ARGS)

# It makes its own corpus unless TANAKA names a folder for the real one. ARGS go to the script.
bench-gpu:
	$(GPU_PYTHON) benchmarks/gpu.py $(TANAKA) $(ARGS)
