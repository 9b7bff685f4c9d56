"""The features of a window and the stages after the trees, each declared once."""
