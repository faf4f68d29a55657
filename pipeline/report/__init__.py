"""The HTML report and the figure for papers."""
