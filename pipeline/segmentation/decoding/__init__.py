"""From frame scores to segments."""
