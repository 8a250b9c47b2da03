"""Uses on a terminal, one a line, with the word in one column."""

import shutil

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from sensestream.core.export.sheets import source_of
from sensestream.core.usage.messages import Concordance, Use
from .output import out, plain
from .views import confidence

_PIPED_WIDTH, _LEAST_CONTEXT = 160, 24


def show_concordance(page: Concordance) -> None:
    if not (uses := page.uses):
        return
    width = shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns
    dates = _column([str(use.time.date()) if use.time else "" for use in uses], 10)
    senses = _column([use.sense or "" for use in uses], 30)
    sure = _column([confidence(use.confidence, senses=page.senses) for use in uses], 10)
    sources = _column([source_of(use) for use in uses], width // 8)
    for use, *cells in zip(uses, dates, senses, sure, sources, strict=True):
        columns = max(width - sum(cell_len(cell) + 1 for cell in cells if cell), _LEAST_CONTEXT)
        date, sense, certainty, source = map(Text, cells, ("dim", "cyan", "", "dim"))
        parts = filter(None, [date, _in_context(use, columns), sense, certainty, source])
        out.print(Text(" ").join(parts), soft_wrap=True)


def _column(cells: list[str], most: int) -> list[str]:
    """Of one width. A long one keeps its end, where a path has its name."""
    cells = [str(plain(cell)) for cell in cells]
    width = min(max(map(cell_len, cells)), most)
    return [set_cell_size(_ending(cell, width), width) for cell in cells]


def _ending(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return "…" + set_cell_size(text[::-1], max(width - 1, 0))[::-1]


def _in_context(use: Use, columns: int) -> Text:
    text, (start, end), half = str(plain(use.text)), use.span, (columns - len(use.word)) // 2
    left = _ending(text[:start], half)
    line = Text.assemble(" " * (half - cell_len(left)), left, (text[start:end], "bold cyan"))
    line.append(text[end:])
    line.truncate(columns, overflow="ellipsis", pad=True)
    return line
