"""The compiled inner loops of the Interference solvers."""
