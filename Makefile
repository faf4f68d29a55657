PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export MLFLOW_DISABLE_TELEMETRY ?= true

.PHONY: run test ui lock

run: .venv/installed
	.venv/bin/dvc repro

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 2 --dist loadfile

ui: .venv/installed
	.venv/bin/mlflow ui

# After a change to code or parameters: bring every dvc.yaml, dvc.lock and metric up to date.
lock: .venv/installed
	.venv/bin/python .ci/list_code.py
	for project in ./dvc.yaml stages/*/dvc.yaml; do .venv/bin/dvc --cd $${project%/*} repro || exit; done

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r requirements.txt
	.venv/bin/pip install --quiet --no-deps -e .
	touch $@
