"""Words, word pieces and windows."""
