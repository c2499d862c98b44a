"""Allocators that serve several kinds of problem."""
