"""Accuracy and speed benchmarks. Run them as `python -m benchmarks.<name>`."""
