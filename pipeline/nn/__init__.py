"""What all networks share: the training loop, layers, devices and CUDA graphs."""
