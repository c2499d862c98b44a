"""Solvers for SparseInterference, in time and memory that grow with the links."""
