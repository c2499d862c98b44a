"""Compiled loops over neighbour lists."""
