"""HTML, Markdown and WikiExtractor's output, with the markup taken off."""

import html
import re
from functools import cache
from typing import TYPE_CHECKING, TextIO

from sensestream.core.messages import MAX_TEXT
from .fields import FieldSettings
from .plain import records
from .records import BadRow, Row, Rows
from .settings import Unit
from .streams import MAX_RECORD, TOO_LONG, fault, lines

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_NOT_PROSE = "script,style,template,noscript,iframe,svg,math,nav,select,rt,pre>code,[hidden]"
_BLOCKS = (
    "address,article,aside,blockquote,br,button,caption,dd,details,div,dt,figcaption,footer,form,"
    "h1,h2,h3,h4,h5,h6,header,hr,legend,li,main,ol,p,pre,section,summary,td,th,ul"
)
_PARAGRAPH = "\u2029"
_SPACES = re.compile(r"[ \t\r\n\f]+")
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+) *[\r\n]+(?=[\w-]+ *[:=]).*?[\r\n]\1 *[\r\n]", re.S)
_ATTRIBUTE = re.compile(r'\b(id|url|title)="(.*?)"(?= \w+="|\s*>\s*$)')
_WIKI_TAG = re.compile(r"</?(?:a|b|i|br|ref|nowiki|onlyinclude|templatestyles)\b[^<>]*>")
_WIKI_FIELDS = FieldSettings(text_field=("text",))


def read_page(text: TextIO, unit: Unit, *, markdown: bool) -> Rows:
    limit = MAX_TEXT if markdown else MAX_RECORD
    source = text.read(limit + 1)
    if reason := TOO_LONG if len(source) > limit else fault(source):
        yield BadRow(1, reason)
        return
    if markdown:
        source = _markdown().render(_FRONT_MATTER.sub("", source))
    yield from records(((1, paragraph) for paragraph in _paragraphs(source)), unit)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt().enable(["table", "strikethrough"])


def _paragraphs(source: str) -> list[str]:
    from selectolax.lexbor import LexborHTMLParser

    body = LexborHTMLParser(source).body
    if body is None:
        return []
    for node in reversed(body.css(_NOT_PROSE)):  # children before their parents
        node.decompose()
    for node in body.css(_BLOCKS):
        node.insert_before(_PARAGRAPH)
        node.insert_after(_PARAGRAPH)
    blocks = _SPACES.sub(" ", body.text()).split(_PARAGRAPH)
    return [paragraph for block in blocks if (paragraph := block.strip())]


def read_wiki(text: TextIO) -> Rows:
    """Articles between `<doc id=… url=… title=…>` and `</doc>`. It is not well-formed XML."""
    start, size, opening, astray = 0, 0, "", False
    body: list[str] = []
    unclosed = "The article has no </doc>."
    for number, raw in enumerate(lines(text), 1):
        line = raw.strip()
        if line.startswith("<doc "):
            if opening:
                yield BadRow(start, unclosed)
            start, size, opening, body, astray = number, 0, line, [], False
        elif line == "</doc>" and opening:
            yield BadRow(start, TOO_LONG) if size > MAX_RECORD else _article(start, opening, body)
            opening = ""
        elif line and opening:
            if (size := size + len(line)) <= MAX_RECORD:
                body.append(line)
        elif line and not astray:
            astray = True
            yield BadRow(number, "This text is outside any <doc>.")
    if opening:
        yield BadRow(start, unclosed)


def _article(line: int, opening: str, body: list[str]) -> Row | BadRow:
    text = "\n".join(body)
    if reason := fault(opening) or fault(text):
        return BadRow(line, reason)
    record = {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(opening[:4096])}
    return Row(line, record | {"text": _WIKI_TAG.sub("", html.unescape(text))}, _WIKI_FIELDS)
