"""One thin file per DVC stage. Run them as `python -m stages.<name>` from the top folder."""
