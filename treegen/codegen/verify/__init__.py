"""Runs generated code, and compares its answers with the model's."""
