"""The side pipeline for object states."""
