"""Finding steps in arrays: the methods, the model, decoding and evaluation."""
