# Each target installs what it needs, inside this folder: uv in .tools, and the locked libraries in .venv.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked --all-extras

.PHONY: run test test-fast lint benchmark

run: $(UV)
	$(UV) run --locked --no-dev python -m flows.train $(ARGS)

test: $(UV)
	$(RUN) pytest -n auto $(ARGS)

test-fast: $(UV)
	$(RUN) pytest -n auto -m "not slow" $(ARGS)

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

benchmark: $(UV)
	UV_PROJECT_ENVIRONMENT=.tools/lifetimes $(UV) sync --quiet --locked --only-group benchmark
	$(RUN) python -m benchmarks.speed $(ARGS)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet "uv>=0.14,<0.15"
