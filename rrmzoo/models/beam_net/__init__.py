"""`BeamNet` and the physics that it reads."""
