# Each target sets up the environment that it needs, under .venv and .nox.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Its stub hides it from the first run of mypy.
PASSES := python/mlir_passes/passes
CPP := $(wildcard cpp/*.* cpp/*/*.*)
SOURCES := pyproject.toml CMakeLists.txt $(CPP)

.PHONY: demo test lint test-default test-hosts test-more-hosts test-packaging test-sanitizers sweep soak fuzz bench clean

demo: $(VENV)/installed
	$(BIN)/python examples/01_tosa_to_numpy.py

test: lint test-default test-packaging test-sanitizers

lint: $(VENV)/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --shadow-file $(PASSES).pyi $(PASSES).py $(PASSES).py
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(CPP)

# Many tests start the command, which is slow if PYTHONDONTWRITEBYTECODE keeps it from being cached.
test-default: $(VENV)/dev-installed
	$(BIN)/python -m compileall -q python
	$(BIN)/python -m pytest -n auto -q

# HOSTS="iree circt" picks some of: mlir mlir19 iree torch circt jax.
test-hosts: $(VENV)/dev-installed
	$(BIN)/nox $(if $(HOSTS),-s $(addprefix test-,$(HOSTS)),-t test)

# HOSTS="aster cutlass" picks some of: jax06 iree31 flydsl aster cutlass.
test-more-hosts: $(VENV)/dev-installed
	$(BIN)/nox $(if $(HOSTS),-s $(addprefix more-,$(HOSTS)),-t more)

test-packaging: $(VENV)/dev-installed
	$(BIN)/nox -s packaging

test-sanitizers: $(VENV)/dev-installed
	$(BIN)/nox -s sanitizers

sweep: $(VENV)/dev-installed
	$(BIN)/nox $(if $(HOSTS),-s $(addprefix sweep-,$(HOSTS)),-t sweep)

soak: $(VENV)/dev-installed
	$(BIN)/python test/stress/soak.py

# FUZZ_SECONDS is the time for each parser.
fuzz: $(VENV)/dev-installed
	$(BIN)/nox -s fuzz -- $(FUZZ_SECONDS)
	$(BIN)/nox -t lowering

bench: $(VENV)/dev-installed
	$(BIN)/python -m pip install -q --group bench
	$(BIN)/python -m compileall -q python
	$(BIN)/python benchmarks/run.py $(AREAS)

clean:
	rm -rf $(VENV) .nox build dist

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q "pip>=25.1"
	touch $@

$(VENV)/installed: $(VENV)/created $(SOURCES)
	$(BIN)/python -m pip install -q -e ".[mlir]" -C cmake.define.MLIR_PASSES_WERROR=$(if $(CI),ON,OFF)
	touch $@

$(VENV)/dev-installed: $(VENV)/installed
	$(BIN)/python -m pip install -q --group dev
	touch $@
