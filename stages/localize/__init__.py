"""The localisation pipeline: `cd stages/localize && dvc repro`."""
