"""Compiled inner loops for cells that share subcarriers."""
