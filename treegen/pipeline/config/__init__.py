"""What a build is asked to do: options, recipes and the files to read."""
