"""Learning one tree, and rebuilding it on new rows."""
