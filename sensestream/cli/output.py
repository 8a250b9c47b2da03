"""Results go to standard output, all else to standard error. Users' text stays text."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sensestream.core.messages import Span
from sensestream.core.progress import Advance, Progress

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(text: str, style: str = "") -> Text:
    """Text with its control characters blanked, so that it cannot drive the terminal."""
    return Text(_CONTROLS.sub(" ", text), style=style)


def marked(text: str, span: Span) -> Text:
    """A sentence with one word picked out."""
    line = plain(text)
    line.stylize("bold cyan", *span)
    return line


def table(*columns: str, right: Iterable[str] = ()) -> Table:
    """An empty table in the house style; the columns named in `right` hold numbers."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    numeric = set(right)
    for column in columns:
        result.add_column(column, justify="right" if column in numeric else "left", overflow="fold")
    return result


def print_json(values: Iterable[object]) -> None:
    encode = msgspec.json.Encoder().encode
    for value in values:
        sys.stdout.buffer.write(encode(value) + b"\n")
    sys.stdout.buffer.flush()


def note(message: str, style: str = "") -> None:
    err.print(plain(message, style), soft_wrap=True)


def complain(message: str) -> None:
    note(message, "red")


class Bars(Progress):
    """A bar for the running stage, and a line for each finished one."""

    @contextmanager
    def stage(self, name: str, total: float | None = None, unit: str = "") -> Iterator[Advance]:
        from rich import progress

        columns = [progress.SpinnerColumn(), name, progress.BarColumn()]
        columns += [f"{{task.completed:,.0f}} {unit}" if unit else progress.TaskProgressColumn()]
        columns += [progress.TimeElapsedColumn()]
        with progress.Progress(
            *columns,  # type: ignore[arg-type]
            console=err,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not err.is_terminal,
        ) as bar:
            task = bar.add_task(name, total=total)
            yield lambda amount: bar.advance(task, amount)
        done = bar.tasks[0]
        amount = f"{done.completed:,.0f} {unit}, " if unit else ""
        err.print(Text.assemble(("✓ ", "green"), name, (f"  {amount}{done.elapsed:.1f} s", "dim")))

    def note(self, message: str) -> None:
        note(message)

    def warn(self, message: str) -> None:
        note(message, "yellow")
