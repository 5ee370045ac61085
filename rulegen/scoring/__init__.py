"""A model's answers on a whole table at once."""
