"""The public data sets and the synthetic demo."""
