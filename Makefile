# Needs only make and Python 3.11 or later. Each target installs what it uses into .venv.
PYTHON ?= python3
WORKERS ?= 2
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --constraints constraints.txt --compile-bytecode
RECIPE := settings.ini setup.py pyproject.toml constraints.txt

.PHONY: help demo test lowest suite lab lint export docs bench setup constraints
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-12s %s\n", $$1, $$2}' Makefile

demo: .venv/.base ## Learn a policy from a few labels on TwoRooms; options go in ARGS="..."
	$(BIN)/rlf demo $(ARGS)

# Workers get one thread each, and share what JAX compiles. The size limit makes JAX lock the cache.
test: export OMP_NUM_THREADS = 1
test: export OPENBLAS_NUM_THREADS = 1
test: export MKL_NUM_THREADS = 1
test: export JAX_COMPILATION_CACHE_DIR ?= $(CURDIR)/.cache/jax
test: export JAX_COMPILATION_CACHE_MAX_SIZE = 1000000000
test: export JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS = 0.3
test: export PATH := $(CURDIR)/$(BIN):$(PATH)
test: .venv/.dev ## Run every notebook (each guide as a reader would copy it), then tests/
	printf '%s\n' nbs/index.ipynb nbs/guide/*.ipynb | xargs -n 1 -P $(WORKERS) $(BIN)/python .ci/run_guide.py
	$(BIN)/nbdev_test nbs --n-workers $(WORKERS) --timing --skip-folder-re '^([_.]|guide$$)' --skip-file-re '^([_.]|index\.)'
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --durations 10

# The oldest versions have no wheels for later Pythons.
lowest: | $(BIN)/uv ## Do the main job at the oldest versions that settings.ini allows; needs Python 3.11
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest/bin/python --resolution lowest-direct --editable '.[onnx]'
	.venv-lowest/bin/python .ci/main_job.py

suite: .venv/.suite ## Run the suite of logs into suite.csv, resumably; options go in ARGS="..."
	$(BIN)/rlf suite suite.csv $(ARGS)

lab: export PATH := $(CURDIR)/$(BIN):$(PATH)
lab: .venv/.dev ## Open the tour in JupyterLab
	$(BIN)/jupyter lab --ServerApp.root_dir=. nbs/index.ipynb $(ARGS)

lint: .venv/.dev ## Check style, types, and that rlf_nb/ is what the notebooks export
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/ty check --python .venv rlf_nb
	$(BIN)/python .ci/check_exports.py

export: .venv/.dev ## Format the notebooks and tests, then write rlf_nb/ from the notebooks
	$(BIN)/ruff format .
	$(BIN)/nbdev-export

# Quarto is the one on the PATH, or else conda-forge's, which needs micromamba.
QUARTO_ENV := $(if $(shell command -v quarto),,$(CURDIR)/.venv-quarto)
docs: export QUARTO_PYTHON = $(CURDIR)/$(BIN)/python
docs: export PATH := $(CURDIR)/$(BIN):$(PATH)
docs: export PYTHONPATH = $(CURDIR)/.ci
docs: .venv/.dev | $(QUARTO_ENV) ## Rewrite the API page from the docstrings, and build the manual into _docs/
	$(BIN)/nbdev_test nbs/guide/api.ipynb --save
	$(BIN)/nbdev-clean --fname nbs/guide/api.ipynb
	$(if $(QUARTO_ENV),micromamba run --prefix $(QUARTO_ENV)) $(BIN)/nbdev-docs --n-workers $(WORKERS)
	$(BIN)/python .ci/check_site.py

bench: export PATH := $(CURDIR)/$(BIN):$(PATH)
bench: .venv/.dev .venv-peers/.ready ## Time us beside the peers, and rewrite nbs/experiments/speed.ipynb
	$(BIN)/python bench/run.py $(ARGS)
	$(BIN)/nbdev_test nbs/experiments/speed.ipynb --save
	$(BIN)/nbdev-clean --fname nbs/experiments/speed.ipynb

setup: .venv/.dev ## Install the package, its extras and the development tools

constraints: | $(BIN)/uv ## Update the pins after editing settings.ini; ARGS=--upgrade moves them all
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file constraints.txt $(ARGS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'rlf_nb needs Python 3.11 or later. Name one, as in: make $(MAKECMDGOALS) PYTHON=python3.13' >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

$(CURDIR)/.venv-quarto:
	@command -v micromamba >/dev/null || { echo 'make docs needs Quarto or micromamba on the PATH.' >&2; exit 1; }
	micromamba create --quiet --yes --prefix $@ --channel conda-forge quarto

.venv-peers/.ready: bench/requirements.txt | $(BIN)/uv
	$(PYTHON) -m venv .venv-peers
	$(BIN)/uv pip install --python .venv-peers/bin/python --compile-bytecode --requirements $<
	@touch $@

.venv/.base: $(RECIPE) | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/.suite: $(RECIPE) | $(BIN)/uv
	$(INSTALL) --editable '.[suite]'
	@touch .venv/.base $@

.venv/.dev: $(RECIPE) tests/nbdev_aliases/pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[dev,onnx,mujoco,dask]' ./tests/nbdev_aliases
	@touch .venv/.base $@
