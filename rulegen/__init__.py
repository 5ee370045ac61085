"""Learn short, readable rules from a table of past decisions, and compile them to code."""
