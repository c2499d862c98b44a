"""Naming allocators, and scoring them side by side."""
