"""Reading recordings into frames × features."""
