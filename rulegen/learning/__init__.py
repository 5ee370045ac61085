"""A table to a model."""
