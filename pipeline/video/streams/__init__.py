"""The two-stream and I3D networks and their inputs, for extraction and for classification."""
