"""From coded columns to a tree."""
