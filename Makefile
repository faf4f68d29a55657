PYTHON ?= python3
SHELL := bash
.SHELLFLAGS := -o pipefail -c
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export MLFLOW_DISABLE_TELEMETRY ?= true

.PHONY: run test ui lock install package kernels

# Another processor rounds differently, so DVC updates dvc.lock. Its advice to commit that is
# meant for a change of code or parameters, and is cut here.
run: .venv/pipeline-installed
	@.venv/bin/dvc repro | sed -u -e '/^To track the changes with git/,$$d' -e '/^Use .dvc push/d'

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 2 --dist loadfile

# MLflow's job runners serve only its features for language models, and take eight processes.
ui: .venv/pipeline-installed
	.venv/bin/python -m pipeline.tracking
	MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false .venv/bin/mlflow ui --workers 1

# After a change to code or parameters: bring every dvc.yaml, dvc.lock and metric up to date.
lock: .venv/installed
	.venv/bin/python .ci/list_code.py
	for project in ./dvc.yaml stages/*/dvc.yaml; do .venv/bin/dvc --cd $${project%/*} repro || exit; done

# Also video, Dask and the tools for development.
install: .venv/installed

# pip would compile every module, on one core. Python compiles those that are used, and keeps the
# result unless told not to, as in many containers.
INSTALL = .venv/bin/pip install --quiet --no-compile --constraint requirements.txt
ifdef PYTHONDONTWRITEBYTECODE
COMPILE = -.venv/bin/python -m compileall -qq -j0 -x '/($(1))/' .venv/lib pipeline stages
endif
TESTS = tests|testing/_internal
# Large, and never imported by the pipeline.
UNUSED = sympy|mpmath|_inductor|_dynamo|onnx|databricks|fontTools|setuptools|asyncssh|wcwidth|prompt_toolkit

# The numeric libraries come first, so that numba can compile on one core while pip goes on.
.venv/pipeline-installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) torch numba scipy joblib threadpoolctl safetensors pyyaml typer
	@$(MAKE) --no-print-directory -j2 kernels package
	cp stages/quick_dvc.pth .venv/lib/python3*/site-packages
	$(call COMPILE,$(TESTS)|$(UNUSED))
	touch $@

package:
	$(INSTALL) --editable '.[dvc]'

# It only saves time later, so it may fail, as on a module that pip is just writing.
kernels:
	@PYTHONDONTWRITEBYTECODE= .venv/bin/python -m pipeline run demo --out .venv/warm-up \
		--no-tracking -S run.jobs=1 >/dev/null 2>&1; rm -rf .venv/warm-up

.venv/installed: .venv/pipeline-installed
	$(INSTALL) --requirement requirements.txt
	$(call COMPILE,$(TESTS))
	touch $@
