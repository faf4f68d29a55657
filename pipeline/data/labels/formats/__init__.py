"""One small module per annotation format."""
