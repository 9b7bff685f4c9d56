"""What a person asks of a model: its rules, its scores, how it differs from another."""
