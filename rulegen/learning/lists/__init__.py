"""Short ordered rule lists."""
