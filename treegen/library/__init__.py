"""treegen for notebooks and scripts, on the same code as the command line."""
