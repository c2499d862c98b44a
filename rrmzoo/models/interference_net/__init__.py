"""`InterferenceNet` and the physics that it reads."""
