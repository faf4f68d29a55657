"""Weakly supervised localisation: CMCS (Liu, Jiang and Wang, CVPR 2019)."""
