"""The steps joined: train, fit a flash budget, write the files."""
