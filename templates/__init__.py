"""The Jinja templates that arrange generated text."""
