"""What a new build must keep of the model before it."""
