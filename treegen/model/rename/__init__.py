"""Gives a model other names for its columns, values and classes."""
