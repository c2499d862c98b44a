"""The compiled ascent of the general solver."""
