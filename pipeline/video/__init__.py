"""From video to features, and the two-stream and I3D classifiers."""
