"""Measuring a tagger against gold labels."""
