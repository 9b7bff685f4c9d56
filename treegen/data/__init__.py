"""From a user's files to a schema and coded columns."""
