"""Recipes and fine-tuning."""
