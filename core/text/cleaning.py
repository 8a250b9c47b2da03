"""Cuts a text into passages that read the same however the text was saved."""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ints

MAX_PASSAGE = 4000
"""Longer paragraphs are cut, which keeps parsing linear in time and flat in memory."""

_BREAKS = "\n\r\v\f\x85\u2028\u2029"
# A line that stops at a small letter or comma, where the next goes on with one, was only wrapped.
_PARAGRAPH = re.compile(rf"(?:[^{_BREAKS}]++(?:(?<=[a-zß-ÿ,])\r?\n(?=[a-zß-ÿ]))?)++")
_QUOTES = str.maketrans("‘’‚‛ʼ“”„‟‐‑", "'''''\"\"\"\"--")
_INVISIBLE = "\xad\u200b\u200e\u200f\u2060\ufeff"
_MARKS = "\u0300-\u036f\u1161-\u11c2\u1ab0-\u1aff\u1dc0-\u1dff\u3099\u309a"
_TAG = r"</?[A-Za-z][\w:-]{0,20}(?: [^<>=]{1,30}=[^<>]{0,500})? ?/?>"
_GAP = rf"(?:[\s\x00-\x1f\x7f]|{_TAG}|&nbsp;)"
_IRREGULAR = re.compile(
    rf"(?P<gap>(?! [^\s\x00-\x1f\x7f<&{_INVISIBLE}]){_GAP}(?:{_GAP}|[{_INVISIBLE}])*+)"
    rf"|(?P<invisible>[{_INVISIBLE}]++)"
    rf"|(?P<entity>&(?:[a-z]{{2,8}}|#\d{{2,6}}|#x[0-9a-fA-F]{{2,5}});)"
    rf"|.[{_MARKS}]++|[\ufb00-\ufb06]"
)
_SUSPECT = re.compile(rf"[<&{_MARKS}\ufb00-\ufb06]")
_CUTS = (re.compile(r"(?s).+[.!?][\"')\]]? "), re.compile(r"(?s).+ "))


class Passage(NamedTuple):
    """Clean text, and where it stands in the text as it was sent."""

    text: str
    offset: int
    spans: Ints | None
    """Each character's original start and end, past `offset`; None where nothing moved."""


def split_passages(text: str) -> Iterator[Passage]:
    for paragraph in _PARAGRAPH.finditer(text):
        clean, spans = _clean(paragraph.group())
        for start, end in _pieces(clean):
            if spans is None:
                yield Passage(clean[start:end], paragraph.start() + start, None)
            else:
                yield Passage(clean[start:end], paragraph.start(), spans[start:end])


def _clean(paragraph: str) -> tuple[str, Ints | None]:
    if paragraph.isprintable() and "  " not in paragraph and not _SUSPECT.search(paragraph):
        return (paragraph if paragraph.isascii() else paragraph.translate(_QUOTES)), None
    spans = np.arange(len(paragraph))[:, None] + np.arange(2)
    copies = np.ones(len(paragraph), np.int64)

    def replace(match: re.Match[str]) -> str:
        if match.lastgroup == "gap":
            clean = " "
        elif match.lastgroup == "invisible":
            clean = ""
        elif match.lastgroup == "entity":
            clean = html.unescape(match.group())
        else:
            clean = unicodedata.normalize("NFKC", match.group())
        if clean != match.group():
            copies[match.start() : match.end()] = 0
            copies[match.start()] = len(clean)
            spans[match.start(), 1] = match.end()
        return clean

    clean = _IRREGULAR.sub(replace, paragraph).translate(_QUOTES)
    return clean, np.repeat(spans, copies, axis=0)


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    """Cut at a sentence's end, or else at a space, or else anywhere. No piece has outer spaces."""
    start = 0
    while start < len(text):
        end = min(start + MAX_PASSAGE, len(text))
        if end < len(text):
            cuts = (cut.match(text, start + MAX_PASSAGE // 4, end) for cut in _CUTS)
            end = next((cut.end() for cut in cuts if cut), end)
        piece = text[start:end]
        if piece.strip():
            yield end - len(piece.lstrip()), start + len(piece.rstrip())
        start = end


def clean_word(written: str) -> str:
    """A word or phrase from outside the parser, spelt as the parser would see it."""
    return _clean(written)[0].strip()
