"""Source training, which makes a base model."""
