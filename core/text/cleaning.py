"""Cuts a text into passages that read the same however the text was saved.

Markup, addresses, footnote marks and emoji become spaces, and broken words are made whole.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ints
from .casing import sentence_case
from .lemma_table import is_one_word

MAX_PASSAGE = 4000
"""Longer paragraphs are cut, which keeps parsing linear in time and flat in memory."""

_BREAKS = "\n\r\v\f\x85\u2028\u2029"
# A line that stops at a small letter or comma, where the next goes on with one, was only wrapped.
_PARAGRAPH = re.compile(
    rf"(?:[^{_BREAKS}]++(?:(?:(?<=[a-zß-ÿ,])|(?<=[a-zß-ÿ][-\xad]))\r?\n(?=[a-zß-ÿ]))?)++"
)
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
_PICTURES = "©®™‼⁉\u20e3\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_RAISED = "¹²³⁰⁴-⁹†‡"
_FOOTNOTE = r"\^?\d{1,3}(?:[,–-] ?\d{1,3}){0,20}|note \d{1,3}|[a-z ]{0,20}needed|edit"
_FORUM_TAG = r"/?(?i:[biu]|url|quote|img|code|color|size)(?:=[^]\s]{0,500})?"
_MARKUP = re.compile(
    r"(?i:https?://|\bwww\.)[^\s<>]*[^\s<>.,;:!?)\]\"'*]"
    r"|\]\([^\s()]{1,2000}+(?:\([^\s()]{0,200}+\)[^\s()]{0,2000}+)?(?: \"[^\"]{0,200}\")?\)"
    r"|!?\[(?=[^][]{0,300}+\]\()"  # the two ends of a Markdown link
    rf"|\[(?:{_FOOTNOTE}|{_FORUM_TAG})\]|\[[a-z]\](?![a-z])|\[\[|\]\]"
    rf"|[{_PICTURES}][{_PICTURES}\u200d\ufe0e\ufe0f]*+|[*~`|{_RAISED}]++|_(?<!\w_)_*+|_(?<!__)_*+(?!\w)"
)
_MAY_BE_MARKED = re.compile(rf"[]*~`|_{_PICTURES}{_RAISED}]")
_GLUED = re.compile(r"[!?;()\[\]{}](?<=\w.)[!?;()\[\]{}]*+(?=[^\W\d_]{2})")
_LINE_END_HYPHEN = re.compile(r"[-\xad]\r?\n")
_HYPHEN = re.compile(r"-(?<=[A-Za-z]{2}-) ?(?=([a-z]{2,40}+)(?![-\w]))")
_WORD_END = re.compile(r"(?<![-\w])[A-Za-z]+$")
_CUTS = (re.compile(r"(?s).+[.!?][\"')\]]? "), re.compile(r"(?s).+ "))


class Passage(NamedTuple):
    """Clean text, and where it stands in the text as it was sent."""

    text: str
    offset: int
    spans: Ints | None
    """Each character's original start and end, past `offset`; None where nothing moved."""
    recased: bool


class _Cleaned(NamedTuple):
    text: str
    spans: Ints | None = None

    def rewrite(
        self, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]
    ) -> "_Cleaned":
        """What replaces a match stands for all of its span."""
        changes: list[tuple[int, int, int]] = []

        def replace(match: re.Match[str]) -> str:
            if (new := replacement(match)) != match[0]:
                changes.append((*match.span(), len(new)))
            return new

        text = pattern.sub(replace, self.text)
        if not changes:
            return self
        size = len(self.text)
        spans = np.arange(size)[:, None] + np.arange(2) if self.spans is None else self.spans
        copies = np.ones(size, np.int64)
        for start, end, length in changes:
            copies[start:end], copies[start], spans[start, 1] = 0, length, spans[end - 1, 1]
        return _Cleaned(text, np.repeat(spans, copies, axis=0))


def split_passages(text: str, *, english: bool = True) -> Iterator[Passage]:
    for paragraph in _PARAGRAPH.finditer(text):
        clean, spans = _clean(paragraph.group(), english)
        for start, end in _pieces(clean):
            piece = sentence_case(clean[start:end]) if english else clean[start:end]
            recased = piece != clean[start:end]
            if spans is None:
                yield Passage(piece, paragraph.start() + start, None, recased)
            else:
                yield Passage(piece, paragraph.start(), spans[start:end], recased)


def _clean(paragraph: str, english: bool) -> _Cleaned:
    clean = _Cleaned(paragraph)
    if "\n" in paragraph:  # in English the hyphen stays, until the lemma table has been asked
        clean = clean.rewrite(_LINE_END_HYPHEN, lambda end: "-" * (english and end[0][0] == "-"))
    if "://" in paragraph or "www." in paragraph or _MAY_BE_MARKED.search(paragraph):
        clean = clean.rewrite(_MARKUP, lambda _: " ")
    if not clean.text.isprintable() or "  " in clean.text or _SUSPECT.search(clean.text):
        clean = clean.rewrite(_IRREGULAR, _regular)
    clean = clean.rewrite(_GLUED, lambda marks: f" {marks[0]} ")
    if not clean.text.isascii():
        clean = clean._replace(text=clean.text.translate(_QUOTES))
    return clean.rewrite(_HYPHEN, _unless_broken) if english else clean


def _regular(match: re.Match[str]) -> str:
    if match.lastgroup == "gap":
        return " "
    if match.lastgroup == "invisible":
        return ""
    if match.lastgroup == "entity":
        return html.unescape(match[0])
    return unicodedata.normalize("NFKC", match[0])


def _unless_broken(hyphen: re.Match[str]) -> str:
    """The hyphen, or nothing if it broke a word at the end of a line."""
    left = _WORD_END.search(hyphen.string, max(hyphen.start() - 40, 0), hyphen.start())
    return "" if left and is_one_word(left[0], hyphen[1]) else hyphen[0]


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


def clean_word(written: str, *, english: bool = False) -> str:
    """A word or phrase from outside the parser, spelt as the parser would see it."""
    return _clean(written, english).text.strip()
