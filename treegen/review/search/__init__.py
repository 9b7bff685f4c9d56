"""Reasoning about all of a model's inputs at once, as `diff` and `prove` do."""
