"""Threads, vectors, compiling, argument checks and atomic writes."""
