"""Quotes stored sentences."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from sensestream.core.arrays import Ints
from sensestream.core.messages import Example, Span
from sensestream.core.reading.fields import locate
from .snapshot import Snapshot
from .versions import Version

_MARGIN = 160
"""Characters quoted each side of the word, at most."""


def quoted_meta(meta: Mapping[str, Any], fields: Sequence[str]) -> dict[str, Any]:
    """Just these fields, which may be dotted paths."""
    kept: dict[str, Any] = {}
    for keys in filter(None, (locate(meta, path) for path in fields)):
        source, target = meta, kept
        for key in keys[:-1]:
            source, target = source[key], target.setdefault(key, {})
        target[keys[-1]] = source[keys[-1]]
    return kept


class Quoter:
    def __init__(self, snapshot: Snapshot, fields: Sequence[str] | None) -> None:
        """Quotes carry these fields of `meta`. None is all, for quotes that are not kept."""
        self._snapshot, self._fields = snapshot, fields
        self._read = lru_cache(8)(self._document)

    def _document(self, number: int) -> tuple[Version, str, dict[str, Any]]:
        version = self._snapshot.document(number)
        assert version is not None
        meta = version.meta if self._fields is None else quoted_meta(version.meta, self._fields)
        return version, version.text, meta

    def quote(self, number: int, span: Span, sentence: Span) -> Example:
        """The sentence around a span of a document; of a long one, the whole words nearby."""
        version, text, meta = self._read(number)
        start, end = sentence
        if span[0] - start > _MARGIN:
            start = max(text.find(" ", span[0] - _MARGIN, span[0]) + 1, span[0] - _MARGIN)
        if end - span[1] > _MARGIN:
            end = max(text.rfind(" ", span[1], span[1] + _MARGIN), span[1])
        within = span[0] - start, span[1] - start
        return Example(version.id, version.time, meta, text[start:end], within)

    def texts(self, numbers: Ints, spans: Ints) -> list[str]:
        return [quote.text for quote in self.quote_all(numbers, spans, spans)]

    def quote_all(self, numbers: Ints, spans: Ints, sentences: Ints) -> list[Example]:
        """Each document is unpacked once."""
        quotes = {
            at: self.quote(int(numbers[at]), spans[at].tolist(), sentences[at].tolist())
            for at in np.argsort(numbers).tolist()
        }
        return [quotes[at] for at in range(len(numbers))]
