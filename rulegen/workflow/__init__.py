"""Jobs that take several steps: learning from a spec, validating, and writing outputs."""
