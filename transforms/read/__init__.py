"""Finding sources, and reading documents out of them."""
