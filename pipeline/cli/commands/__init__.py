"""A module with a `run` function for each command; the underscore is for `try`."""
