# Each target sets up what it needs in .venv, from the pins in requirements/.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PIP := $(BIN)/python -m pip install --quiet
NATIVE := CMakeLists.txt $(wildcard native/*/*.*)
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint other-cpus sanitize install-check lowest-versions gpu

demo: .venv/.zhuyi
	$(BIN)/zhuyi demo

# Two processes share the cores, so libraries get one thread unless a test asks for more, and idle
# threads must not spin. Each process takes half of the tests in order, which keeps a folder's
# fixtures together, and then helps with the other's.
test: .venv/.zhuyi .venv/.dev
	OMP_NUM_THREADS=1 OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist worksteal

gpu: .venv/.zhuyi .venv/.dev
	$(BIN)/pytest tests/gpu
	$(BIN)/python benchmarks/gpu.py

lint: .venv/.zhuyi .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each of these three rewrites its file in .ci/stamps when it passes.
other-cpus:
	bash .ci/stamp run $@

sanitize: .venv/.zhuyi .venv/.dev
	bash .ci/stamp run $@

install-check: .venv/.packaging
	bash .ci/stamp run $@

lowest-versions: .venv/.zhuyi .venv/.packaging
	bash .ci/lowest-versions

.venv/.run: requirements/run.txt
	$(PYTHON) -m venv .venv
	$(PIP) -r requirements/run.txt
	touch $@

.venv/.dev: requirements/dev.txt .venv/.run
	$(PIP) -r requirements/run.txt -r requirements/dev.txt
	touch $@

.venv/.packaging: requirements/packaging.txt .venv/.dev
	$(PIP) -r requirements/packaging.txt
	touch $@

# A user's install goes on without the engine if that fails to build. Here that is an error.
.venv/.zhuyi: pyproject.toml $(NATIVE) .venv/.run
	ZHUYI_REQUIRE_NATIVE=1 $(PIP) --no-build-isolation --no-deps -e . --config-settings=build-dir=build/editable
	touch $@
