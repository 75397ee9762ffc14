"""Inference with an adapted model."""
