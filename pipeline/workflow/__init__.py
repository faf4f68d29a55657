"""The seven stages as functions over a workspace folder; DVC and `hvq run` both call them."""
