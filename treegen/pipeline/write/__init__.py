"""Writing a build's files without losing any other."""
