"""Choosing among candidates on held-out rows: features, sizes, and one tree or several."""
