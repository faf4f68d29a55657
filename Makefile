PYTHON ?= python3
SHELL := bash
.SHELLFLAGS := -o pipefail -c
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export MLFLOW_DISABLE_TELEMETRY ?= true

.PHONY: run test ui lock install

# Another processor rounds differently, so DVC updates dvc.lock. Its advice to commit that is
# meant for a change of code or parameters, and is cut here.
run: .venv/pipeline-installed
	@.venv/bin/dvc repro | sed -e '/^To track the changes with git/,$$d' -e '/^Use .dvc push/d'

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

# Python compiles the modules that are used; compiling all would double the time to install.
.venv/pipeline-installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --no-compile --constraint requirements.txt --editable '.[dvc]'
	touch $@

.venv/installed: .venv/pipeline-installed
	.venv/bin/pip install --quiet --no-compile --requirement requirements.txt
	touch $@
