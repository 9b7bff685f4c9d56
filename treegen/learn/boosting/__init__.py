"""Gradient boosting of small trees, whose leaves each give whole points to one class."""
