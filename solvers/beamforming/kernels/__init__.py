"""Compiled loops over the users' Gram matrix."""
