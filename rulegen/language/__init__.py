"""Rule text to and from a model."""
