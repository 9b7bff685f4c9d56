"""A model's answers for a table, and how good they are."""
