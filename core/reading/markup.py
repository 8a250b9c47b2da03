"""HTML, Markdown, XML and WikiExtractor's output, with the markup taken off."""

import html
import html.entities
import re
from functools import cache
from typing import Any
from xml.etree import ElementTree

from selectolax.lexbor import LexborHTMLParser

from sensestream.core.errors import InputError
from sensestream.core.messages import MAX_TEXT
from .fields import TEXT_AND_META
from .plain import records
from .records import BadRow, Row, Rows
from .settings import ReadSettings
from .sources import explained
from .streams import MAX_RECORD, TOO_LONG, Content, blocks, fault

_NOT_PROSE = "script,style,template,noscript,iframe,svg,math,nav,select,rt,pre>code,[hidden]"
_BLOCKS = (
    "address,article,aside,blockquote,br,button,caption,dd,details,div,dt,figcaption,footer,form,"
    "h1,h2,h3,h4,h5,h6,header,hr,legend,li,main,ol,p,pre,section,summary,td,th,ul"
)
_PARAGRAPH = "\u2029"
_SPACES = re.compile(r"[ \t\r\n\f]+")
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+) *\n+(?=[\w-]+ *[:=]).*?\n\1 *\n", re.S)
_ATTRIBUTE = re.compile(r'\b(id|url|title)="(.*?)"(?= \w+="|\s*>\s*$)')
_WIKI_TAG = re.compile(r"</?(?:a|b|i|br|ref|nowiki|onlyinclude|templatestyles)\b[^<>]*>")
_XML_NOT_PROSE = "teiheader", "journal-meta", "ref-list", "math", "tex-math", "fw", "script"
_XML_NOTES = "note", "fn", "footnote"
_XML_WORDS = "w", "c", "pc", "wf", "tok", "token", "l", "lb"
_XML_STYLES = "b", "bold", "em", "emph", "hi", "i", "italic", "sc", "span", "strong", "sub", "u"


def read_page(content: Content, settings: ReadSettings) -> Rows:
    limit = MAX_TEXT if settings.format == "markdown" else MAX_RECORD
    source = content.text().read(limit + 1)
    if bad := BadRow(1, TOO_LONG) if len(source) > limit else fault(1, source):
        yield bad
        return
    if settings.format == "markdown":
        source = _markdown().render(_FRONT_MATTER.sub("", source))
    yield from records(((1, paragraph) for paragraph in html_paragraphs(source)), settings.unit)


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt  # slow to import

    return MarkdownIt().enable(["table", "strikethrough"])


def html_paragraphs(source: str, *also_left_out: str) -> list[str]:
    if (body := LexborHTMLParser(source).body) is None:
        return []
    for node in reversed(body.css(",".join([_NOT_PROSE, *also_left_out]))):  # children first
        node.decompose()
    for node in body.css(_BLOCKS):
        node.insert_before(_PARAGRAPH)
        node.insert_after(_PARAGRAPH)
    return _split(body.text())


def _split(text: str) -> list[str]:
    return [own for block in _SPACES.sub(" ", text).split(_PARAGRAPH) if (own := block.strip())]


def read_xml(content: Content, settings: ReadSettings) -> Rows:
    """The prose of any vocabulary. An element is a paragraph, unless it stands amid text."""
    if len(source := content.read(MAX_RECORD + 1)) > MAX_RECORD:
        raise InputError(TOO_LONG)
    parser = ElementTree.XMLParser(encoding=settings.encoding)
    parser.entity.update(html.entities.entitydefs)  # for those of a DTD, which is never fetched
    with explained("It is not well-formed XML"):
        root, notes = ElementTree.fromstring(source.lstrip(b" \t\r\n"), parser), list[str]()
        text = _PARAGRAPH.join([_prose(root, notes), *notes])
    prose = (block for block in _split(text) if any(map(str.isalpha, block)))
    yield from records(enumerate(prose, 1), settings.unit)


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


def read_wiki(content: Content, settings: ReadSettings) -> Rows:
    """Articles between `<doc id=… url=… title=…>` and `</doc>`. It is not well-formed XML."""
    for line, block in blocks(content.text(), _parts_articles):
        opening, *body = filter(None, map(str.strip, block.split("\n")))
        if bad := fault(line, block):
            yield bad
        elif opening.startswith("<doc ") and body[-1:] == ["</doc>"]:
            text = _WIKI_TAG.sub("", html.unescape("\n".join(body[:-1])))
            record = {name: html.unescape(own) for name, own in _ATTRIBUTE.findall(opening[:4096])}
            yield Row(line, record | {"text": text}, TEXT_AND_META)
        else:
            yield BadRow(line, "This text is not between a <doc> and its </doc>.")


def _parts_articles(before: str, line: str) -> bool:
    return before.strip() == "</doc>" or line.lstrip().startswith("<doc ")
