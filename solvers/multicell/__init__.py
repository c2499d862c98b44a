"""Algorithms for cells that share subcarriers."""
