# Each target first sets up what it needs. `make help` lists them.

PYTHON ?= python3
VENV := .venv
RUN := $(VENV)/bin/python
PYTEST := $(RUN) -m pytest -n 2 --dist worksteal
NEW_MESA := build/mesa
NEW_LAYER := build/layer
LAYER_MANIFESTS := $(NEW_LAYER)/share/vulkan/explicit_layer.d
# That layer needs a newer libstdc++ than NumPy would load, and ignores what shaders access unless it is asked.
ON_NEW_MESA := VK_DRIVER_FILES=$(abspath $(NEW_MESA)/lavapipe.json) VK_LAYER_PATH=$(abspath $(LAYER_MANIFESTS)) \
	LD_LIBRARY_PATH=$(abspath $(NEW_LAYER)/lib) VK_LAYER_VALIDATE_SYNC=1 VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC=1
PYTHONS := $(foreach version,3.10 3.11 3.13,build/python$(version)/bin/python)
# Its arguments are a directory and a package.
from_conda_forge = conda=$$(command -v micromamba || command -v mamba || command -v conda) || \
	{ echo "make test-all takes $(2) from conda-forge; install micromamba, mamba or conda" >&2; exit 1; }; \
	rm -rf $(1) && $$conda create --yes --quiet --prefix $(abspath $(1)) --override-channels -c conda-forge "$(2)"

.PHONY: help demo test test-all lint compiler shaders kompute accuracy selftest vendors bench figures docs site wheel clean setup selftest-answers system stock-kompute

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

demo: setup ## Run ops, a matrix product and a whole program on the best device, beside NumPy
	@$(RUN) -m tools.demo

test: setup stock-kompute ## The quick tests
	$(PYTEST) -m "not slow"

test-all: compiler test $(VENV)/peers $(PYTHONS) $(NEW_MESA)/lavapipe.json $(LAYER_MANIFESTS) ## The quick tests, the slow ones, and other drivers, profiles and Mesa versions
	$(PYTEST) -m slow
	$(ON_NEW_MESA) $(PYTEST) -m "second_mesa and not slow" --swap-drivers --matrix-units

lint: $(VENV)/installed ## ruff and mypy
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy

compiler: $(VENV)/installed | system ## Take conda-forge's glslang, if the system's is too old for matrix units
	@$(RUN) -m tools.get_compiler --required

# The OPS of a benchmark may be families, which name no kernels.
shaders: $(VENV)/installed | system ## Compile the kernels into build/shaders; OPS="exp gelu" for some
	@$(RUN) -m tools.get_compiler
	@$(RUN) -m tools.build_shaders $(if $(filter bench,$(MAKECMDGOALS)),,$(OPS))

kompute: $(VENV)/installed | system ## Build Kompute into .venv
	@$(RUN) -m krnl build-kompute

accuracy: setup ## Measure errors on the best device; OPS="exp gelu" for some
	@$(RUN) -m tools.accuracy $(OPS) $(ARGS)

selftest: selftest-answers ## Work out the answers that a wheel carries, and check the best device against them
	@$(RUN) -m krnl selftest

vendors: selftest-answers ## Compile kernels for AMD, Apple, Adreno, NVK and Metal, and run the selftest on SwiftShader; ARGS="apple" for some
	@$(RUN) -m tools.vendors $(ARGS)

bench: setup ## Measure speed into build/bench, beside PyTorch and CuPy if .venv has them with CUDA; OPS="programs exp scans torch" for some
	@$(RUN) -m tools.bench.suites $(OPS) $(ARGS)

figures: setup ## Measure all that docs/performance.md shows, and rewrite its tables; SEED=n draws other shapes
	@$(RUN) -m tools.bench.suites --published --into build/figures --seed $(or $(SEED),47)
	@$(RUN) -m tools.bench.report build/figures

docs: $(VENV)/installed ## Rewrite the docs' tables and the type stub from ops.yaml and the docstrings, then `make site`
	@$(RUN) -m tools.write_docs
	@$(MAKE) --no-print-directory site

site: $(VENV)/installed ## Build the manual into build/site; a broken link or anchor is an error
	@NO_MKDOCS_2_WARNING=1 $(RUN) -m mkdocs build

wheel: compiler ## Build a wheel into dist/, with the kernels for matrix units
	$(RUN) -m build --wheel

clean: ## Remove all that was built, .venv included
	rm -rf $(VENV) build dist

setup: kompute shaders

selftest-answers: setup
	@$(RUN) -m tools.accuracy.answers

system:
	@sh tools/system_packages.sh $(PYTHON)

$(VENV)/installed: pyproject.toml | system
	$(PYTHON) -m venv $(VENV)
	$(RUN) -m pip install --quiet --editable ".[dev]"
	@touch $@

# PyTorch, JAX and scikit-learn are large, and only the slow tests need them.
$(VENV)/peers: $(VENV)/installed
	$(RUN) -m pip install --quiet --editable ".[peers]"
	@touch $@

# The wheel is tested on each of these.
build/python%/bin/python:
	@$(call from_conda_forge,build/python$*,python=$*)

# The tests also run on Kompute as its authors ship it.
stock-kompute: $(VENV)/installed | system
	@$(RUN) -m tools.build_stock_kompute build/stock-kompute

# A recent lavapipe fuses fma and flushes subnormals as GPUs do, which Debian 12's does not.
$(NEW_MESA)/lavapipe.json:
	@$(call from_conda_forge,$(NEW_MESA),mesa-lavapipe>=26)
	cp $(NEW_MESA)/share/vulkan/icd.d/lvp_icd*.json $@

# Debian 12's validation layer predates that Mesa's cooperative matrices.
$(LAYER_MANIFESTS):
	@$(call from_conda_forge,$(NEW_LAYER),vulkan-validation-layers>=1.4)
