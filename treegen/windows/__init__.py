"""From raw samples to the features of their windows."""
