"""Plain text: a record a file, a paragraph or a line, with hard-wrapped lines joined again."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from sensestream.core.batching import batched
from sensestream.core.messages import MAX_TEXT
from .records import BadRow, Row, Rows
from .settings import Unit
from .streams import TOO_LONG, Content, fault, lines

Paragraph = tuple[int, str, *tuple[str, ...]]
"""The line where it starts, its text and, in plain text, the lines that it was joined from."""

_WIDEST = 200
_SAMPLE_LINES = 2000
_SENTENCE_END = re.compile(r"""[.!?…。！？]["'”’»«“)\]]*$""")
_AMID_WORD = re.compile(r"\n(?<=\w[-\xad]\n)")


class _Wrapping(NamedTuple):
    width: int
    blank_lines: bool
    """Whether blank lines part the paragraphs. If not, only a short line shows where one ends."""


def read_plain(content: Content, unit: Unit, *, verbatim: bool, live: bool) -> Rows:
    """`verbatim` leaves a whole file as it is, so that spans point into it. Where lines are `live`,
    each is handed over before the next is read."""
    text = content.text(newline="" if verbatim else None)
    if unit != "file":
        each = (line.rstrip("\r\n") for line in lines(text))
        unjoined = unit == "line" and (live or verbatim)
        yield from records(enumerate(each, 1) if unjoined else paragraphs(each), unit)
    elif len(whole := text.read(MAX_TEXT + 1)) > MAX_TEXT:
        yield BadRow(1, f"{TOO_LONG} Split the file with --unit paragraph or --unit line.")
    elif (bad := fault(1, whole)) or verbatim:
        yield bad or Row(1, {"text": whole}, part="")
    else:
        yield from records(paragraphs(whole.split("\n")), unit)


def records(texts: Iterable[Paragraph], unit: Unit | None) -> Rows:
    """Paragraphs as one record that is known by its file, or as one record each, or each line."""
    if unit in (None, "file"):
        if every := list(texts):
            recut = [text for own in every for text in own[1:]]
            yield Row(1, {"text": "\n".join(own[1] for own in every)}, part="", recut=recut)
        return
    for start, paragraph, *joined in texts:
        own, recut = (joined, [paragraph]) if joined and unit == "line" else ([paragraph], joined)
        for line, text in enumerate(own, start):
            if text.strip():
                yield fault(line, text) or Row(line, {"text": text}, recut=recut)
            recut = []


def paragraphs(source: Iterable[str], *, wrapped: bool = False) -> Iterator[Paragraph]:
    """The first lines show if the text is wrapped. One past the limit on texts ends there."""
    rest = iter(source)
    sample = next(batched(islice(rest, _SAMPLE_LINES), len, _SAMPLE_LINES * _WIDEST), [])
    wrapping = _find_wrapping([line.rstrip() for line in sample], known=wrapped)
    size, last, own = 0, "", list[str]()
    for number, raw in enumerate(chain(sample, rest, [""]), 1):
        line = raw.rstrip()
        if last and not (
            line and wrapping and size <= MAX_TEXT and _continues(last, line, wrapping)
        ):
            text = _AMID_WORD.sub("", "\n".join(map(str.strip, own))).replace("\n", " ")
            yield number - len(own), text, *own
            size, own = 0, []
        if last := line:
            own.append(raw)
            size += len(line.lstrip())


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
