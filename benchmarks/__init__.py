"""Measurements. Run each as `python -m benchmarks.NAME --help` from the repository's root."""
