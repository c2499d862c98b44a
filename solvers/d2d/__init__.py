"""Algorithms for D2D pairs."""
