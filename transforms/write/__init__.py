"""The output folder: writing parts of the tables, and publishing them."""
