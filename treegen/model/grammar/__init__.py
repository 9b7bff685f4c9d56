"""The grammar of a rule, which serves both printing and parsing."""
