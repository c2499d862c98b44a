"""`MultiCellNet` and the physics that it reads."""
