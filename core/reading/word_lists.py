"""A list of words, one a line."""

from .sources import Source
from .streams import open_text


def read_word_list(file: Source) -> list[str]:
    """Sorted, each once. A spreadsheet's one column will do."""
    with open_text(file) as lines:
        return sorted({word for line in lines if (word := " ".join(line.split()).strip('",;'))})
