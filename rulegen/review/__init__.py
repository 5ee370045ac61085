"""Check, compare, measure and show models."""
