"""HVQ as published (Spurio et al., AAAI 2025)."""
