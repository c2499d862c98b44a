"""Algorithms for the weighted sum rate of interfering links."""
