# Each target sets up what it needs in .venv, from the pins in requirements/.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PIP := $(BIN)/python -m pip install --quiet
NATIVE := CMakeLists.txt $(wildcard native/*/*.*)
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint sanitize install-check lowest-versions gpu

demo: .venv/.zhuyi
	$(BIN)/zhuyi demo

# Two processes share the cores, so PyTorch's idle threads must not spin.
test: .venv/.zhuyi .venv/.dev
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadfile

gpu: .venv/.zhuyi .venv/.dev
	$(BIN)/pytest tests/gpu
	$(BIN)/python benchmarks/gpu.py

lint: .venv/.zhuyi .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The extension's tests under AddressSanitizer and UBSan, with GCC on Linux. Python is not built
# with them, so their runtime is preloaded, and Python's own leaks are not reported.
sanitize: .venv/.zhuyi .venv/.dev
	cmake -S . -B build/sanitize -G Ninja -DZHUYI_SANITIZE=ON -DPython_EXECUTABLE=$(BIN)/python \
		-Dnanobind_DIR=$$($(BIN)/python -m nanobind --cmake_dir) -DCMAKE_BUILD_TYPE=Debug
	cmake --build build/sanitize
	ZHUYI_TEST_EXTENSION=$$(ls build/sanitize/_native*.so) ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		$(BIN)/pytest --capture=sys tests/native

install-check: .venv/.packaging
	bash .ci/install-check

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
