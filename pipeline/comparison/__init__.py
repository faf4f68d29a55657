"""Several finished runs side by side: one table, paired intervals, and figures."""
