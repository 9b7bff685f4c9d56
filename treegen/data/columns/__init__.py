"""What each column of a table is: the label, a feature of some type, or neither."""
