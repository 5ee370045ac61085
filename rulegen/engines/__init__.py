"""Counting inside a database or Spark."""
