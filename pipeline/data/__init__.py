"""Recordings, labels, their file formats and the data set catalogue."""
