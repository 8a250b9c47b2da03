"""HTML, Markdown, XML and WikiExtractor's output, with the markup taken off."""

import html
import html.entities
import re
from functools import cache
from typing import TYPE_CHECKING, TextIO
from xml.etree import ElementTree

from sensestream.core.errors import InputError
from sensestream.core.messages import MAX_TEXT
from .fields import FieldSettings
from .plain import records
from .records import BadRow, Row, Rows
from .settings import Unit
from .streams import MAX_RECORD, TOO_LONG, Bytes, fault, lines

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
_XML_NOT_PROSE = "teiheader", "journal-meta", "ref-list", "math", "tex-math", "fw", "script"
_XML_NOTES = "note", "fn", "footnote"
_XML_WORDS = "w", "c", "pc", "wf", "tok", "token", "l", "lb"
_XML_STYLES = "b", "bold", "em", "emph", "hi", "i", "italic", "sc", "span", "strong", "sub", "u"
_WIKI_FIELDS = FieldSettings(text_field=("text",))


def read_page(text: TextIO, unit: Unit, *, markdown: bool) -> Rows:
    limit = MAX_TEXT if markdown else MAX_RECORD
    source = text.read(limit + 1)
    if reason := TOO_LONG if len(source) > limit else fault(source):
        yield BadRow(1, reason)
        return
    if markdown:
        source = _markdown().render(_FRONT_MATTER.sub("", source))
    yield from records(((1, paragraph) for paragraph in html_paragraphs(source)), unit)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt().enable(["table", "strikethrough"])


def html_paragraphs(source: str, also_left_out: str = "head") -> list[str]:
    from selectolax.lexbor import LexborHTMLParser

    body = LexborHTMLParser(source).body
    if body is None:
        return []
    for node in reversed(
        body.css(f"{_NOT_PROSE},{also_left_out}")
    ):  # children before their parents
        node.decompose()
    for node in body.css(_BLOCKS):
        node.insert_before(_PARAGRAPH)
        node.insert_after(_PARAGRAPH)
    return _split(body.text())


def _split(text: str) -> list[str]:
    blocks = _SPACES.sub(" ", text).split(_PARAGRAPH)
    return [paragraph for block in blocks if (paragraph := block.strip())]


def read_xml(stream: Bytes, unit: Unit, encoding: str | None) -> Rows:
    """The prose of any vocabulary. An element is a paragraph, unless it stands amid text."""
    source = stream.read(MAX_RECORD + 1)
    if len(source) > MAX_RECORD:
        raise InputError(TOO_LONG)
    parser = ElementTree.XMLParser(encoding=encoding)
    parser.entity.update(html.entities.entitydefs)  # for those of a DTD, which is never fetched
    try:
        root, notes = ElementTree.fromstring(source.lstrip(b" \t\r\n"), parser), list[str]()
        text = _PARAGRAPH.join([_prose(root, notes), *notes])
    except (ElementTree.ParseError, LookupError, ValueError, RecursionError) as error:
        raise InputError(f"It is not well-formed XML: {error}.") from None
    blocks = (block for block in _split(text) if any(map(str.isalpha, block)))
    yield from records(enumerate(blocks, 1), unit)


def _prose(element: ElementTree.Element, notes: list[str]) -> str:
    """Notes are set aside, so that they do not cut a sentence in two."""
    parts = [element.text or ""]
    amid_text = any(text and text.strip() for text in (*parts, *(own.tail for own in element)))
    for child in element:
        name = child.tag.rpartition("}")[2].lower()
        text = "" if name in _XML_NOT_PROSE else _prose(child, notes)
        if name in _XML_NOTES:
            notes.append(text)
            text = ""
        apart = " " if name in _XML_WORDS or (amid_text and name != "p") else _PARAGRAPH
        joined = name in _XML_STYLES or child.get("break") == "no"
        parts += [text if joined else f"{apart}{text}{apart}", child.tail or ""]
    return "".join(parts)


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
