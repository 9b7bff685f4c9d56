"""From a model to source code."""
