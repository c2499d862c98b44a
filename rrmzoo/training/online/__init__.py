"""Retraining a model while it serves."""
