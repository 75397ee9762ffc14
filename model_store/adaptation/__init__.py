"""From a base model and a task to a tagger."""
