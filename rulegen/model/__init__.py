"""Frozen types, their reference meaning, and exact reasoning about them."""
