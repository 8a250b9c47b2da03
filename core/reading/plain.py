"""Plain text: a record a file, a paragraph or a line, with hard-wrapped lines joined again."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise, tee
from typing import NamedTuple, TextIO

from sensestream.core.messages import MAX_TEXT
from .records import BadRow, Row, Rows
from .settings import Unit
from .streams import TOO_LONG, fault, lines

Numbered = Iterable[tuple[int, str]]

_WIDEST = 200
_SAMPLE_LINES = 2000
_SENTENCE_END = re.compile(r"""[.!?…。！？]["'”’»«“)\]]*$""")
_BROKEN_WORD = re.compile(r"\w[-\xad]$")


class _Wrapping(NamedTuple):
    width: int
    blank_lines: bool
    """Whether blank lines part the paragraphs. If not, only a short line shows where one ends."""


def read_plain(text: TextIO, unit: Unit, *, verbatim: bool = False, live: bool = False) -> Rows:
    """`verbatim` leaves a whole file as it is, so that spans point into it. Where lines are `live`,
    each is handed over before the next is read."""
    if unit == "file":
        whole = text.read(MAX_TEXT + 1)
        if len(whole) > MAX_TEXT:
            yield BadRow(1, f"{TOO_LONG} Split the file with --unit paragraph or --unit line.")
            return
        numbered = list(enumerate(re.split(r"\r\n?|\n", whole), 1))
        if fault(whole):
            yield next(BadRow(n, reason) for n, line in numbered if (reason := fault(line)))
        elif verbatim:
            yield Row(1, {"text": whole}, part="")
        else:
            yield from records(paragraphs(numbered), unit, numbered)
        return
    by_line: Numbered = ((n, line.rstrip("\r\n")) for n, line in enumerate(lines(text), 1))
    by_line, again = (by_line, ()) if live or verbatim else tee(by_line)
    if unit == "line":
        yield from records(by_line, unit, paragraphs(again))
    else:
        yield from records(paragraphs(by_line), unit, again)


def records(texts: Numbered, unit: Unit, recut: Numbered = ()) -> Rows:
    """Paragraphs as one record that is known by its file, or as one record each.

    `recut` is the same text in another unit. See `Row.recut`.
    """
    if unit == "file":
        own = [text for _, text in texts]
        if whole := "\n".join(own):
            yield Row(1, {"text": whole}, part="", recut=[*own, *(text for _, text in recut)])
        return
    others = iter(recut)
    other = next(others, None)
    for line, text in texts:
        beside, last_line = [], line + (len(text) if unit == "paragraph" else 0)  # at the most
        while other and other[0] <= last_line:
            beside.append(other[1])
            other = next(others, None)
        if reason := fault(text):
            yield BadRow(line, reason)
        elif text.strip():
            yield Row(line, {"text": text}, recut=beside)


def paragraphs(numbered: Numbered, *, wrapped: bool = False) -> Iterator[tuple[int, str]]:
    """Each paragraph, and the line where it starts. The first lines show if the text is wrapped."""
    rest = ((number, line.rstrip()) for number, line in numbered)
    sample, size = [], 0
    for number, line in islice(rest, _SAMPLE_LINES):
        sample.append((number, line))
        if (size := size + len(line)) > _SAMPLE_LINES * _WIDEST:
            break
    wrapping = _find_wrapping([line for _, line in sample], known=wrapped)
    start, size, last = 0, 0, ""
    parts: list[str] = []
    for number, line in chain(sample, rest, [(0, "")]):
        if last and not (line and wrapping and _continues(last, line, wrapping)):
            yield start, "".join(parts)
            parts, size = [], 0
        if line and size <= MAX_TEXT:  # past the limit it will be refused, so keep no more
            if not parts:
                start = number
            elif not _BROKEN_WORD.search(last[-2:]):
                parts.append(" ")
            parts.append(line.lstrip())
            size += len(parts[-1])
        last = line


def _find_wrapping(sample: list[str], *, known: bool) -> _Wrapping | None:
    """Text is wrapped if its lines often stop in mid-sentence, and then for want of room."""
    breaks = [(line, after) for line, after in pairwise(sample) if line and after]
    if not breaks:
        return None
    lengths = sorted(len(line) for line in sample if line)
    width = lengths[max(1, (len(lengths) - 1) * 95 // 100)]  # a few lines may stick out
    if known:
        return _Wrapping(lengths[len(lengths) * 3 // 4], blank_lines=False)
    cuts = [(line, after) for line, after in breaks if not _ends_sentence(line)]
    margin = width * (0.9 if len(cuts) >= 10 else 0.75)
    full = sum(_width_needed(line, after) > margin for line, after in cuts)
    if width > _WIDEST or len(cuts) < len(breaks) / 3 or full < 0.7 * len(cuts):
        return None
    # Headlines and queries have no full stops either, but wrapped prose has some, and runs on.
    last_lines = [line for line, after in pairwise([*sample, ""]) if line and not after]
    runs_on = sum(after.lstrip()[0].islower() for _, after in cuts) >= len(cuts) / 4
    closed = len(cuts) < 4 and all(map(_ends_sentence, last_lines))
    if not (closed or (runs_on and any(map(_ends_sentence, sample)))):
        return None
    return _Wrapping(width, blank_lines=len(last_lines) > max(1, len(breaks) / 40))


def _continues(line: str, after: str, wrapping: _Wrapping) -> bool:
    needed = _width_needed(line, after)
    if not _ends_sentence(line):  # only a heading or a list's item ends so
        return needed > 0.6 * wrapping.width or after.lstrip()[0].islower()
    return wrapping.blank_lines or needed > wrapping.width


def _width_needed(line: str, after: str) -> int:
    """The length of the line, had it taken the next one's first word."""
    return len(line) + 1 + len(after.split(maxsplit=1)[0])


def _ends_sentence(line: str) -> bool:
    return _SENTENCE_END.search(line[-5:]) is not None
