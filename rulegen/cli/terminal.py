"""Notes and progress on standard error."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.status import Status

# Quick commands show no spinner, and never pay for importing one.
_PATIENCE_SECONDS = 0.5


class _Display(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.doing = ""
        self.timer: threading.Timer | None = None
        self.status: Status | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            if self.status:
                self.status.console.out(record.getMessage(), highlight=False)
            else:
                click.echo(record.getMessage(), err=True)
        elif sys.stderr.isatty():
            self.doing = record.getMessage()
            if self.status:
                self.status.update(self.doing.replace("[", "\\["))
            elif not self.timer:
                self.timer = threading.Timer(_PATIENCE_SECONDS, self._spin)
                self.timer.start()

    def _spin(self) -> None:
        from rich.console import Console

        status = Console(stderr=True).status(self.doing.replace("[", "\\["))
        status.start()
        self.status = status

    def clear(self) -> None:
        if self.timer:
            self.timer.cancel()
            self.timer.join()
        if self.status:
            self.status.stop()
        self.timer = self.status = None


_display = _Display()


def clear_progress() -> None:
    """Call before printing a result."""
    _display.clear()


@contextmanager
def showing_progress() -> Iterator[None]:
    logger = logging.getLogger("rulegen")
    logger.setLevel(logging.INFO)
    logger.addHandler(_display)
    try:
        yield
    finally:
        clear_progress()
        logger.removeHandler(_display)
