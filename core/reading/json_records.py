"""JSON Lines, a JSON array of any size, or objects that each take several lines."""

import re
from collections.abc import Iterator
from typing import Any, TextIO

from sensestream.core.errors import InputError
from .fields import FieldSettings, locate
from .lenient_json import STRING, parse_json
from .records import BadRow, Row, Rows
from .streams import MAX_RECORD, TOO_LONG, fault, lines

_COMMENTS = ("//", "#", "```")
_NESTED = re.compile(rf"{STRING}|[][{{}}]")
_OUTER = re.compile(rf'{STRING}|[][{{}}]|(?://|#|```)[^\r\n]*|[^][{{}}",\s]+')
_CHUNK = 1 << 16


def read_json(text: TextIO, preview: str, fields: FieldSettings) -> Rows:
    by_line = _is_one_a_line(preview)
    for line, source in enumerate(lines(text), 1) if by_line else _values(text):
        if source.isspace() or source.startswith(_COMMENTS):
            continue
        try:
            if reason := fault(source):
                raise InputError(reason)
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
    path = fields.text_field[0] if fields.text_field else "text"
    if isinstance(value, dict) and not locate(value, path):
        lists = [items for items in value.values() if items and isinstance(items, list)]
        lists = [items for items in lists if isinstance(items[0], dict) and locate(items[0], path)]
        if len(lists) == 1:
            return lists[0]
    return [value]


def _values(text: TextIO) -> Iterator[tuple[int, str]]:
    """The source of each value at the top or in an array there, holding one value at a time."""
    buffer, at, ended = "", 0, False
    line, counted = 1, 0  # the line at this place in the buffer
    start, depth, in_array = 0, 0, False
    while True:
        token = (_NESTED if depth else _OUTER).search(buffer, at)
        if not ended and (token is None or token.end() == len(buffer)):
            at = token.start() if token else len(buffer)
            keep = start if depth else at
            line += buffer.count("\n", counted, keep)
            if len(buffer) - keep > MAX_RECORD:
                raise InputError(f"Reading stopped at line {line}. {TOO_LONG}")
            more = text.read(max(_CHUNK, len(buffer) - keep))
            buffer, at, start, counted, ended = buffer[keep:] + more, at - keep, 0, 0, not more
            continue
        if token is None:
            break
        at, mark = token.end(), buffer[token.start()]
        if depth == 0 and mark == "[]"[in_array]:
            in_array = not in_array
            continue
        if depth == 0:
            start = token.start()
        depth = max(0, depth + (mark in "[{") - (mark in "]}"))
        if depth == 0:
            line, counted = line + buffer.count("\n", counted, start), start
            yield line, buffer[start:at]
    if depth or in_array:
        line += buffer.count("\n", counted, start if depth else len(buffer))
        raise InputError(f"The JSON is cut short, or lacks a bracket, from line {line} on.")
