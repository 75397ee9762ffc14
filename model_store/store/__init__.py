"""Models at rest: base models and the store of adapted ones."""
