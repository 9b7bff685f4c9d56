"""The Jinja templates, installed as the package treegen.templates."""
