"""A limit on how deeply `meta` nests, since JSON's encoders and decoders recurse."""

import re
from typing import Any, TypeVar

import msgspec

from .errors import InputError

T = TypeVar("T")

MAX_DEPTH = 100
"""Objects and lists within one another, `meta` itself included."""

_CONTAINERS = (dict, list, tuple)
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[][{}]')


def check_depth(meta: Any) -> None:
    waiting = [(meta, 1)] if meta and isinstance(meta, _CONTAINERS) else []
    while waiting:
        value, depth = waiting.pop()
        if depth > MAX_DEPTH:
            raise InputError(f'"meta" is nested more than {MAX_DEPTH} deep, which is the limit.')
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, _CONTAINERS):
                waiting.append((item, depth + 1))


def decode_stored(data: bytes, type: type[T]) -> T:
    """JSON that may quote a `meta` that was stored with no limit."""
    try:
        return msgspec.json.decode(data, type=type)
    except RecursionError:
        return msgspec.json.decode(within_depth(data), type=type)


def within_depth(data: bytes) -> bytes:
    """The same JSON, but whatever lies past the limit becomes a string that holds its JSON."""
    if data.count(b"[") + data.count(b"{") <= MAX_DEPTH:
        return data
    pieces, done, depth = [], 0, 0
    for token in _TOKEN.finditer(data):
        if token[0] in (b"[", b"{"):
            depth += 1
            if depth == MAX_DEPTH + 1:
                pieces.append(data[done : token.start()])
                done = token.start()
        elif token[0] in (b"]", b"}"):
            depth -= 1
            if depth == MAX_DEPTH:
                pieces.append(msgspec.json.encode(data[done : token.end()].decode()))
                done = token.end()
    return b"".join([*pieces, data[done:]])
