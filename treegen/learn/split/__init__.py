"""Finding the best split of a node's rows."""
