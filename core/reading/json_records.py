"""JSON Lines, a JSON array of any size, or objects that each take several lines."""

import io
import re
from collections.abc import Iterator
from typing import Any, TextIO

from sensestream.core.errors import InputError
from .fields import FieldSettings, locate
from .lenient_json import STRING, parse_json
from .records import BadRow, Row, Rows
from .streams import MAX_RECORD, TOO_LONG, Content, fault, lines

_COMMENTS = ("//", "#", "```")
_TOKEN = re.compile(rf'{STRING}|[][{{}}]|(?://|#|```).*|[,\s]+|[^][{{}}",\s]+')
_DEEPER = {"[": 1, "{": 1, "]": -1, "}": -1}
_CHUNK = 1 << 16


def read_json(content: Content, fields: FieldSettings) -> Rows:
    by_line, text = _is_one_a_line(content.preview()), content.text()
    for line, source in enumerate(lines(text), 1) if by_line else _values(text):
        if source.isspace() or source.startswith(_COMMENTS):
            continue
        if bad := fault(line, source):
            yield bad
            continue
        try:
            value = parse_json(source)
        except InputError as error:
            yield BadRow(line, str(error))
            continue
        if isinstance(value, str) and not by_line:
            yield Row(line, {"text": value})
        else:
            for record in _unwrapped(value, fields):
                yield Row(line, record, fields)


def significant_lines(preview: str) -> list[str]:
    stripped = (line.rstrip() for line in re.split(r"[\r\n]+", preview))
    return [line for line in stripped if line and not line.startswith(_COMMENTS)]


def _is_one_a_line(preview: str) -> bool:
    """If so, a record that lacks a bracket costs one line and not the rest of the file."""
    first, second, *_ = *significant_lines(preview), "", ""
    if first.lstrip().startswith("["):
        return first.endswith("]") and second.startswith("{")
    opens = first.lstrip().startswith("{") and first.endswith(("{", "[", ","))
    return not opens or second.startswith("{")


def _unwrapped(value: Any, fields: FieldSettings) -> list[Any]:
    """The records of an answer like {"data": [...]}, or else the value itself."""
    path = fields.paths["text"][0]
    if isinstance(value, dict) and not locate(value, path):
        lists = [items for items in value.values() if items and isinstance(items, list)]
        lists = [items for items in lists if isinstance(items[0], dict) and locate(items[0], path)]
        if len(lists) == 1:
            return lists[0]
    return [value]


def _values(text: TextIO) -> Iterator[tuple[int, str]]:
    """The source of each value at the top or in an array there, holding one value at a time."""
    line, depth, in_array, value, cut = 1, 0, False, io.StringIO(), ""
    while chunk := cut + (more := text.read(max(_CHUNK, len(cut)))):
        tokens = _TOKEN.findall(chunk)
        cut = tokens.pop() if more else ""  # the last one may go on
        for token in tokens:
            if not depth and token == "[]"[in_array]:
                in_array = not in_array
                continue
            value.write(token)
            if (depth := depth + _DEEPER.get(token, 0)) <= 0:
                if (source := value.getvalue()).replace(",", "").strip():
                    yield line, source
                line, depth, value = line + source.count("\n"), 0, io.StringIO()
        if value.tell() + len(cut) > MAX_RECORD:
            raise InputError(f"Reading stopped at line {line}. {TOO_LONG}")
    if depth or in_array:
        raise InputError(f"The JSON is cut short, or lacks a bracket, from line {line} on.")
