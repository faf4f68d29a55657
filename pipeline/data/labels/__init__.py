"""Reading true labels, and pairing them with recordings."""
