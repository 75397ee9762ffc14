"""A run of the job: its settings, its plan, its work and its graph."""
