"""What the terminal shows: logs and progress on standard error, tables on standard output."""

import logging
import re
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import rich.progress
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from model_store.progress import Progress

_OWN_LOGGERS = ("pipeline", "transforms", "model_store")
_LINE_EVERY_SECONDS = 30


class _StandardError(logging.Handler):
    """Looks up the stream for each record, since a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "fewtag: warning: " if record.levelno == logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr)


@contextmanager
def logging_to_console(*, verbose: bool) -> Iterator[None]:
    """Libraries log tracebacks of errors that they also raise, so only --verbose shows them."""
    handler = _StandardError()
    handler.addFilter(lambda record: verbose or record.name.startswith(_OWN_LOGGERS))
    for name in (*_OWN_LOGGERS, *["apache_beam"] * verbose):
        logging.getLogger(name).setLevel(logging.INFO)
    logging.getLogger().addHandler(handler)
    try:
        with warnings.catch_warnings():
            if not verbose:
                warnings.simplefilter("ignore")
            yield
    finally:
        logging.getLogger().removeHandler(handler)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for the current stage on a terminal; into a log file, a line now and then."""
    console = Console(stderr=True)
    if not console.is_terminal:
        last_stage, last_time = "", 0.0

        def line(stage: str, done: int, total: int) -> None:
            nonlocal last_stage, last_time
            if stage != last_stage or time.monotonic() - last_time > _LINE_EVERY_SECONDS:
                share = f" {done / total:.0%}" if stage == last_stage else ""
                print(f"{stage}...{share}", file=sys.stderr)
                last_stage, last_time = stage, time.monotonic()

        yield line
        return
    with rich.progress.Progress(
        console=console, transient=True, refresh_per_second=2, redirect_stdout=False
    ) as bars:
        task = bars.add_task("Starting", total=None)

        def bar(stage: str, done: int, total: int) -> None:
            if bars.tasks[0].description != stage or done < bars.tasks[0].completed:
                bars.reset(task, description=stage)
            bars.update(task, completed=done, total=total)

        yield bar


def harmless(text: str) -> str:
    """Documents' text on one line, with no character that a terminal would act on."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", re.sub(r"\s*[\r\n\t]\s*", " ", text))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".") if 1e-3 < abs(value) < 1e9 else f"{value:g}"
    return "" if value is None else harmless(str(value))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Into a pipe, no line is wrapped or cut."""
    listed = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(columns):
        is_number = any(type(row[index]) in (int, float) for row in listed)
        table.add_column(Text(name), justify="right" if is_number else "left", overflow="fold")
    for row in listed:
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 1_000_000).print(table)
