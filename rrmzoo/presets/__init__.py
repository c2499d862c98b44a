"""The pretrained models: recipes, weights and cards, and loading them."""
