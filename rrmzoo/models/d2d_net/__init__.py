"""`D2DNet` and the physics that it reads."""
