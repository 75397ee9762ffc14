"""From tables to answers: queries, the report, and what to label next."""
