"""The suites: each module here has `rows()`."""
