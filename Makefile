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

# After a change to code or parameters: bring every dvc.lock and its metrics up to date.
lock: run
	for pipeline in stages/*/dvc.yaml; do .venv/bin/dvc --cd $${pipeline%/*} repro || exit; done

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r requirements.txt
	.venv/bin/pip install --quiet --no-deps -e .
	touch $@
