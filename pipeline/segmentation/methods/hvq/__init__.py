"""The parts of the default HVQ, which finds its codes by decoding over time."""
