"""Algorithms for SingleLink and OFDMA."""
