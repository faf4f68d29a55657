"""Matching steps to labels, and the metrics."""
