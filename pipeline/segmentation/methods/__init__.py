"""The methods that learn steps from arrays of features."""
