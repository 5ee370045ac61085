"""A model to SQL."""
