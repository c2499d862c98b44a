"""The solvers' compiled inner loops, which take plain arrays and run on one thread."""
