"""`SchedulerNet` and the physics that it reads."""
