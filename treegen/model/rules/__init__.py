"""Rules that people state or read: their grammar, and what they mean."""
