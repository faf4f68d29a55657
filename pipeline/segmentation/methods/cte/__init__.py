"""Continuous temporal embedding (Kukleva, Kuehne, Sener and Gall, CVPR 2019)."""
