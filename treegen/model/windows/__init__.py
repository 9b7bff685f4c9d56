"""The features of a window of samples, declared once for training and for every language."""
