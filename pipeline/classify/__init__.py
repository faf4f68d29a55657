"""Two-stream and I3D classifiers of trimmed clips."""
