"""Compiled inner loops for D2D pairs."""
