"""Word pairs that people have rated, such as SimLex-999 and WordSim-353."""

import csv
import math
import re
from pathlib import Path
from typing import NamedTuple

from sensestream.core.errors import InputError
from sensestream.core.reading.streams import open_text

_POS_MARKS = ("N", "V", "A")


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float
    pos: str = "N"


def read_pairs(path: Path, encoding: str | None = None) -> list[RatedPair]:
    """The file's pairs, without those that it marks as other than nouns."""
    pairs, may_be_header = [], True
    with open_text(path, encoding) as text:
        for number, line in enumerate(text, 1):
            if not line.strip('\n\t,;" ') or line.startswith(("#", "sep=")):
                continue
            if pair := rated_pair(line):
                pairs.append(pair)
                may_be_header = False
            elif not may_be_header:
                raise InputError(f"{path}, line {number}: Expected two words and a rating.")
            elif len(list(filter(None, re.split(r'[\t,;"\n]', line)))) > 2:  # and not a title
                may_be_header = False
    return [pair for pair in pairs if pair.pos == "N"]


def rated_pair(line: str) -> RatedPair | None:
    """Two words, perhaps SimLex's N, V or A, and a rating. Later columns do not matter."""
    delimiter = next((mark for mark in "\t;," if mark in line), " ")
    (cells,) = csv.reader([line.strip("\n ")], delimiter=delimiter, skipinitialspace=True)
    cells = [cell.strip() for cell in cells]
    pos = cells.pop(2) if len(cells) > 3 and cells[2].upper() in _POS_MARKS else "N"
    try:
        first, second, rating = cells[0], cells[1], float(cells[2].replace(",", "."))
    except (IndexError, ValueError):
        return None
    words = all(word[:1].isalpha() and len(word.split()) <= 3 for word in (first, second))
    valid = words and math.isfinite(rating)
    return RatedPair(first.lower(), second.lower(), rating, pos.upper()) if valid else None
