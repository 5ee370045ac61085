"""Run generated code and compare it with the reference."""
