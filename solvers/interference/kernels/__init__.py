"""Compiled inner loops for interfering links."""
