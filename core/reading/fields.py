"""From a record (a JSON object or a table's row) to a document or a context.

A record has our own shape unless a setting names one of its fields. In our shape unknown fields
are ignored; in any other they become `meta`. Once the text's field is named, no other field is
taken for a span, a word or a part of speech unless it is named too.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, reduce
from operator import getitem
from typing import Any, Self

import msgspec

from sensestream.core.errors import InputError, UsageError
from sensestream.core.messages import Context, Document, Pos, Span
from sensestream.core.settings import setting
from .times import NAMED_FORMATS, AmbiguousTimeError, to_time

Record = Mapping[str, Any]
Keys = tuple[str, ...]
"""The way to a value through nested records. Empty when there is no such value."""

TIME_FIELDS = "time", "timestamp", "datetime", "date", "created_at", "published_at", "year"
_USUAL = {"text": ("text",), "id": ("id",), "time": TIME_FIELDS}
_TARGET = "span", "word", "pos"
_SPAN = re.compile(r"[\[(]?\s*(\d{1,12})(?:\s*[,;:–-]\s*|\s+)(\d{1,12})\s*[\])]?")
_OFFSET = re.compile(r"(\d{1,12})(?:\.0+)?")
_POS: dict[str, Pos] = {
    **dict.fromkeys(("noun", "n", "propn"), "noun"),
    **dict.fromkeys(("verb", "v"), "verb"),
    **dict.fromkeys(("adj", "adjective", "a", "j"), "adj"),
}


@dataclass(frozen=True)
class FieldSettings:
    """Fields."""

    text_field: tuple[str, ...] = setting(
        (), "The column or dotted path that holds the text. Repeat it to join several."
    )
    id_field: str | None = setting(
        None, 'The column or dotted path that holds the id, or "" for none.'
    )
    time_field: str | None = setting(
        None, 'The column or dotted path that holds the time, or "" for none.'
    )
    time_format: str | None = setting(
        None, f"How times are written: {', '.join(NAMED_FORMATS)}, or a pattern like %d/%m/%Y."
    )
    span_field: tuple[str, ...] = setting(
        (), "The field that holds the span to tag. Give it twice for a start and an end."
    )
    word_field: str | None = setting(None, "The field that holds the word to tag.")
    pos_field: str | None = setting(None, "The field that holds the part of speech to tag.")

    def __post_init__(self) -> None:
        if len(self.span_field) > 2:
            raise UsageError("Give --span-field once, or twice for a start and an end.")
        format = self.time_format
        if format and "%" not in format and format not in NAMED_FORMATS:
            raise UsageError(
                f'--time-format is "{format}". '
                f'Give a pattern such as "%d/%m/%Y", or one of {", ".join(NAMED_FORMATS)}.'
            )

    @cached_property
    def named(self) -> dict[str, tuple[str, ...]]:
        """The paths that options give, by what they hold: the text, the id and so on."""
        options = {role: getattr(self, f"{role}_field") for role in (*_USUAL, *_TARGET)}
        paths = {role: (own,) if isinstance(own, str) else own for role, own in options.items()}
        return {role: own for role, own in paths.items() if own}

    @cached_property
    def paths(self) -> dict[str, tuple[str, ...]]:
        """Where each is looked for, named or not. An empty path is no field."""
        target = {role: (role if self.picks_target else "",) for role in _TARGET}
        return _USUAL | target | self.named

    @cached_property
    def foreign(self) -> bool:
        """Whether records have a shape other than ours."""
        return any(map(any, self.named.values()))

    def with_columns(self, *, text: str, time: str) -> Self:
        """For a table, with the columns that we picked for what no option names."""
        table, picked = copy(self), {"text": (text,), "time": (time,)}
        vars(table).update(paths=self.paths | picked | self.named, foreign=True)
        return table

    @property
    def picks_target(self) -> bool:
        """Whether fields called span, word and pos say what to tag, though no option names them."""
        return not self.text_field

    @property
    def picks_time(self) -> bool:
        """Whether it is only our guess that the time's field holds a time."""
        return self.time_field is None and self.time_format is None


TEXT_AND_META = FieldSettings(text_field=("text",))


def to_document(record: Record, settings: FieldSettings) -> Document:
    """Raises InputError if the record cannot be learnt from."""
    fields = _Fields(record, settings)
    text, time = with_line_feeds(fields.text()), fields.time()
    return Document(text, fields.id() or "", time, fields.meta())


def to_context(record: Record, settings: FieldSettings) -> Context:
    """Raises InputError if the record cannot be tagged. The text stays as sent, for the spans."""
    fields = _Fields(record, settings)
    text, id, span = fields.text(), fields.id(), fields.span()
    return Context(text, id, span, fields.string("word"), fields.pos(), fields.meta())


def document_id(text: str) -> str:
    """What a text with no id is known by in the store."""
    return Document(with_line_feeds(text)).id


def has_id(record: Record, settings: FieldSettings) -> bool:
    path = settings.paths["id"][0]
    return bool(path) and value_at(record, locate(record, path)) not in (None, "")


def salvage(record: object, settings: FieldSettings) -> tuple[str | None, dict[str, Any]]:
    """The id and the `meta` of a record that cannot be tagged, as far as they can be read."""
    if not isinstance(record, Mapping):
        return None, {}
    fields, text, id, meta = _Fields(record, settings), None, None, {}
    with suppress(InputError):
        text = fields.text()
    with suppress(InputError, UnicodeError):
        if (own := fields.id()) is not None:
            id = own.encode().decode()
        elif text is not None:
            id = document_id(text)
    with suppress(InputError):
        meta = fields.meta()
    return id, meta


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def plain_name(name: str) -> str:
    """A field's name without its case and spacing: `Created At` is `created_at`."""
    return "_".join(name.lower().replace("-", " ").split())


def locate(record: Record, path: str) -> Keys:
    """Follow a dotted path. A key may itself hold dots, or differ in case and spacing."""
    if path in record:
        return (path,)
    wanted = plain_name(path)
    for key, value in record.items():
        name = plain_name(str(key))
        if name == wanted:
            return (key,)
        nested = wanted.startswith(name + ".") and isinstance(value, Mapping)
        if nested and (rest := locate(value, wanted[len(name) + 1 :])):
            return (key, *rest)
    return ()


def value_at(record: Record, keys: Keys) -> Any:
    return reduce(getitem, keys, record) if keys else None


def listed(names: Iterable[str]) -> str:
    """Names for an error message."""
    names = list(names)
    return ", ".join(_shown(name) for name in names[:30]) + ", …" * (len(names) > 30) or "none"


class _Fields:
    """Takes values out of a record, and remembers which, so that the rest can be `meta`."""

    def __init__(self, record: Record, settings: FieldSettings) -> None:
        if type(record) is not dict and not isinstance(record, Mapping):
            raise InputError(f'Expected an object like {{"text": "…"}}, not {_shown(record)}.')
        self.record, self.settings = record, settings
        self.paths, self.foreign = settings.paths, settings.foreign
        self.taken: list[Keys] = []

    def take(self, path: str) -> Any:
        if not self.foreign:
            return self.record.get(path) if path else None
        if keys := locate(self.record, path) if path else ():
            self.taken.append(keys)
        return value_at(self.record, keys)

    def text(self) -> str:
        paths, parts = self.paths["text"], []
        for path in paths:
            value = self.take(path)
            if isinstance(value, str):
                parts.append(value)
            elif self.foreign and isinstance(value, list) and all(type(v) is str for v in value):
                parts.append("\n".join(value))
            elif value is not None:
                raise _wrong(path, "text", value)
        if parts:
            return "\n".join(filter(None, parts))
        if self.taken or self.record.keys() & paths:
            raise InputError(f"There is no text: {listed(paths)} is empty.")
        raise self._missing("text")

    def id(self) -> str | None:
        value = self.take(self.paths["id"][0])
        if isinstance(value, str):
            return (value.strip() if self.foreign else value) or None
        if value is None:
            if self.settings.id_field and not locate(self.record, self.settings.id_field):
                raise self._missing("id")
            return None
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise _wrong(self.paths["id"][0], "text or a number", value)
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    def time(self) -> datetime | None:
        """Unless its field is named, from the first of the usual ones that holds a time."""
        before = len(self.taken)
        for path in self.paths["time"]:
            try:
                if time := to_time(self.take(path), self.settings.time_format):
                    return time
            except InputError as error:
                if isinstance(error, AmbiguousTimeError) or not self.settings.picks_time:
                    raise
                del self.taken[before:]  # it is something else, and stays in `meta`
        return None

    def string(self, role: str) -> str | None:
        value = self.take(path := self.paths[role][0])
        if not isinstance(value, str | None):
            raise _wrong(path, "text", value)
        return (value or "").strip() or None

    def pos(self) -> Pos | None:
        if (pos := self.string("pos")) and pos.lower() not in _POS:
            raise _wrong(self.paths["pos"][0], "noun, verb or adj", pos)
        return _POS[pos.lower()] if pos else None

    def span(self) -> Span | None:
        values = [self.take(path) for path in self.paths["span"]]
        if values == [None] and self.foreign and "span" not in self.settings.named:
            values = self._start_and_end() if self.settings.picks_target else []
        if all(value in (None, "") for value in values):
            return None
        value = values if len(values) == 2 else values[0]
        if isinstance(value, str) and (found := _SPAN.fullmatch(value.strip())):
            value = found.groups()
        rule = "The span must be a start and an end, like [9, 13]"
        if not isinstance(value, list | tuple) or len(value) != 2:
            raise InputError(f"{rule}, not {_shown(value)}.")
        if (start := _offset(value[0])) is None:
            raise InputError(f"{rule}, and its start is {_shown(value[0])}.")
        if (end := _offset(value[1])) is None:
            raise InputError(f"{rule}, and its end is {_shown(value[1])}.")
        return start, end

    def _start_and_end(self) -> list[Any]:
        for names in ("span_start", "span_end"), ("start", "end"):
            found = [locate(self.record, name) for name in names]
            # Columns of these names may hold anything else, such as dates.
            if all(found) and any(_offset(self.record[keys[0]]) is not None for keys in found):
                return [self.take(name) for name in names]
        return []

    def meta(self) -> dict[str, Any]:
        """Call this last."""
        meta = self.take("meta")
        if not self.foreign:
            if meta is not None and not isinstance(meta, dict):
                raise _wrong("meta", "an object", meta)
            return meta or {}
        if isinstance(meta, str):  # a table's cell
            with suppress(msgspec.DecodeError, RecursionError):
                meta = msgspec.json.decode(meta, type=dict)
        if not isinstance(meta, dict):
            meta = {} if meta is None else {"meta": meta}
        return _without(self.record, self.taken) | meta

    def _missing(self, role: str) -> InputError:
        return InputError(
            f"There is no field {listed(self.paths[role])}. The fields are "
            f"{listed(_paths(self.record))}; name the right one with --{role}-field."
        )


def _wrong(path: str, wanted: str, value: object) -> InputError:
    return InputError(f'"{path}" is {_shown(value)}; it must be {wanted}.')


def _offset(value: object) -> int | None:
    found = _OFFSET.fullmatch(str(value).strip())
    return int(found[1]) if found else None


def _without(record: Record, taken: list[Keys]) -> dict[str, Any]:
    rest = dict(record)
    for keys in taken:
        inner = rest.pop(keys[0], None)
        if inner and len(keys) > 1:
            rest[keys[0]] = _without(inner, [keys[1:]]) or None
    return {key: value for key, value in rest.items() if value is not None}


def _paths(record: Record, depth: int = 3) -> Iterable[str]:
    for key, value in record.items():
        if depth and value and isinstance(value, Mapping):
            yield from (f"{key}.{path}" for path in _paths(value, depth - 1))
        else:
            yield str(key)


def _shown(value: object) -> str:
    """A value for an error message. Only its kind if it may hold a text, which logs must not."""
    if isinstance(value, str):
        return f'"{value}"' if len(value) <= 40 else "a long text"
    if isinstance(value, Mapping):
        return "an object"
    if isinstance(value, list | tuple):
        numbers = len(value) < 5 and all(isinstance(item, int | float) for item in value)
        return str(list(value)) if numbers else "a list"
    return "null" if value is None else str(value)[:40]
