"""The papers' experiments. Each is a function from a `Study` to a `Result`."""
