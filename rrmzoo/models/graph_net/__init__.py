"""`GraphNet`, the physics that it reads, and its repair of minimum rates."""
