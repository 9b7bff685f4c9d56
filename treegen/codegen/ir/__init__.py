"""A model as conditions and statements that belong to no language yet."""
