"""One small module per kind of feature file."""
