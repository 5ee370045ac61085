"""One HTML page about a model, which needs no network and holds no raw rows."""

from rulegen.review.report.page import report

__all__ = ["report"]
