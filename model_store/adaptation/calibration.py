"""Slope and intercept from a model's own logit to its score's, fitted on development data.

Each further kind of training leaves a model more overconfident.
"""

ZERO_SHOT = (0.7, -0.5)
TUNED = (0.5, -0.95)
WITH_MARGIN = (0.45, -1.25)
