"""A model as SQL: one CASE expression, or a whole SELECT."""

from rulegen.targets.sql.query import compile_sql

__all__ = ["compile_sql"]
