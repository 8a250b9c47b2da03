"""JSON as programs and people really write it, whether in a file, a message or a request."""

import json
import re
from typing import Any, Literal

import msgspec

from sensestream.core.errors import InputError

JsonFault = Literal["binary", "not-utf8", "not-json", "invalid"]

STRING = r'"(?:[^"\\\r\n]++|\\.?)*+"?'
_TRAILING_COMMA = re.compile(rf"({STRING})|,(?=\s*+(?:[]}}]|$))")
_BOM = b"\xef\xbb\xbf"
_BINARY = (b"\0", b"Obj\x01")
"""How a schema registry's framing and an Avro file begin."""


class JsonError(InputError):
    """If it could be read but cannot be written again, `content` is what it held."""

    def __init__(self, fault: JsonFault, message: str, content: Any = None) -> None:
        super().__init__(message)
        self.fault, self.content = fault, content


def load_json(data: bytes) -> Any:
    data = data.removeprefix(_BOM)
    if data.startswith(_BINARY):
        raise JsonError("binary", "This is Avro or another binary format. Send UTF-8 JSON.")
    try:
        return parse_json(data.decode())
    except UnicodeDecodeError as error:
        raise JsonError("not-utf8", f"Byte {error.start} is not UTF-8.") from None


def parse_json(source: str) -> Any:
    try:
        return msgspec.json.decode(source)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return _parse_slowly(source)


def _parse_slowly(source: str) -> Any:
    """Takes NaN, which Python and pandas write, and the commas that people leave."""
    try:
        tidy = _TRAILING_COMMA.sub(r"\1", source.strip())
        content = json.loads(tidy, parse_constant=lambda _: None, strict=False)
        msgspec.json.encode(content)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        message = f"Not valid JSON: {problem} at character {error.pos + 1}."
        raise JsonError("not-json", message) from None
    except UnicodeError:
        raise JsonError("invalid", "It has half of a surrogate pair.", content) from None
    except (ValueError, RecursionError):
        raise JsonError("not-json", "It is nested too deeply, or has too long a number.") from None
    return content
