"""A DVC project of its own: train and test a video classifier."""
