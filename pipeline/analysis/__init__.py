"""What segments say about a procedure: its order, deviations and groups. No file is read here."""
