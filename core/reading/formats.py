"""Which format a file has, by its name or else its first lines, and the reader for it."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from pkgutil import resolve_name
from typing import Literal, get_args

from sensestream.core.errors import InputError
from .json_records import significant_lines
from .plain import read_plain
from .records import Rows
from .settings import BinaryFormat, Format, ReadSettings
from .sources import File
from .streams import Content
from .tables import has_text_column

Reader = Callable[[Content, ReadSettings], Rows]

_READERS: dict[Format, tuple[str, str]] = {
    "json": ("json_records:read_json", ".json .jsonl .ndjson"),
    "csv": ("tables:read_csv", ".csv"),
    "tsv": ("tables:read_csv", ".tsv .tab"),
    "parquet": ("tables:read_parquet", ".parquet .pq"),
    "xlsx": ("office:read_sheets", ".xlsx .xlsm .xlsb .xls .ods"),
    "pdf": ("office:read_pdf", ".pdf"),
    "docx": ("office:read_docx", ".docx"),
    "mail": ("mail:read_mail", ".eml .mbox"),
    "html": ("markup:read_page", ".html .htm .xhtml"),
    "markdown": ("markup:read_page", ".md .markdown"),
    "xml": ("markup:read_xml", ".xml .nxml .tei"),
    "wiki": ("markup:read_wiki", ""),
    "conllu": ("conllu:read_conllu", ".conllu .conll"),
}
"""Each format's reader, which is imported only when it is needed, and its suffixes."""
_SUFFIXES = {suffix: format for format, (_, own) in _READERS.items() for suffix in own.split()}
_TOLD_BY_CONTENT = re.compile(r"|\.(txt|text|zip|tar|tgz|\d+)")
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zstd)$")
_NOT_READ = {
    "subtitles": ".srt .vtt .ass .ssa .sub .sbv .ttml",
    "a vertical file": ".vert .vrt",
    "LaTeX": ".tex .ltx .bib",
    "source code": ".py .ipynb .js .css .sql .java .c .cpp .sh .yaml .yml .toml",
    "an Outlook file": ".msg .pst .ost",
    "a web archive": ".warc .wet .mht .mhtml",
    "a calendar or an address book": ".ics .vcf",
    "an office file that we do not read": ".doc .odt .rtf .ppt .pptx .odp .epub .pages .numbers",
}
_NOT_READ_BEGINNINGS = {
    "subtitles": r"WEBVTT|\d+\n\d\d:\d\d:\d\d[,.]\d+ --> |\[Script Info\]",
    "a vertical file": r"(<[^\n]+>\n)+([^\s<]+(\t[^\t\n]+)+\n(<[^\n]+>\n)*){3}",
    "LaTeX": r"(%.*\n)*\\documentclass",
    "RTF": r"\{\\rtf",
    "a MediaWiki dump, which WikiExtractor turns into text": r"(<\?xml.*\n)?<mediawiki\b",
}
_CONVERT = "Save its prose as plain text or CSV."
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19]")
_BEGINNINGS: dict[Format, str] = {
    "json": r'\{\s*["}]|\[\s*(\{|"[^"]*"\s*[],]|\]$)',
    "wiki": r"<doc [^\n]*\bid=",
    "html": r"(?i)(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b",
    "xml": r"<(\?xml|!DOCTYPE|[\w:-]+ [^>]*xmlns)\b",
    "mail": r"From \S+ .*\d\n[\w-]+: |(?=(.+\n){0,40}?From: .*@)([\w-]+: .*\n([ \t].*\n)*){3}",
    "conllu": r"1(-\d+)?(\t[^\t\n]+){9}(\n|$)",
}
_ARCHIVE = re.compile(rb"PK\x03\x04|PK\x05\x06|.{257}ustar[\0 ]", re.S)
_OFFICE_ZIP = re.compile(rb"PK.{28}(\[Content_Types]|_rels/|docProps/)", re.S)


class NotText(InputError):
    """A file is of no format that we read."""

    def __init__(self, kind: str, fix: str) -> None:
        super().__init__(f"It is {kind}. {fix}")
        self.kind = kind


def check_name(file: File, settings: ReadSettings) -> None:
    """Raise NotText if the name alone shows that a file is not worth opening."""
    suffix = _suffix(file)
    for kind, suffixes in () if settings.format else _NOT_READ.items():
        if suffix in suffixes.split():
            raise NotText(f"{kind} ({suffix})", _CONVERT)
    known = suffix in _SUFFIXES or _TOLD_BY_CONTENT.fullmatch(suffix)
    if not (known or file.chosen or settings.format):
        raise NotText(f"a file of unknown type ({suffix})", "")


def find_format(
    file: File, content: Content, settings: ReadSettings
) -> Format | Literal["archive"]:
    """By the first bytes, the settings, the name or else the first lines. Raises NotText."""
    head, named = content.peek(), settings.format or _SUFFIXES.get(_suffix(file))
    if head.startswith((b"PAR1\x15", b"%PDF-")):
        return "pdf" if head.startswith(b"%") else "parquet"
    if named not in ("docx", "xlsx") and _ARCHIVE.match(head):
        return ("docx" if b"word/" in head else "xlsx") if _OFFICE_ZIP.match(head) else "archive"
    if named and named in get_args(BinaryFormat):
        return named
    preview = content.preview()
    if len(_CONTROLS.findall(preview)) > 2 + len(preview) / 50:
        raise NotText("a binary file", "If it is text, name its encoding with --encoding.")
    if named and (settings.format or named != "xml"):
        return named
    beginning = "\n".join(significant_lines(preview)[:40]).lstrip() + "\n"
    for kind, start in _NOT_READ_BEGINNINGS.items():
        if re.match(start, beginning):
            raise NotText(kind, f"{_CONVERT} To learn it as it is, give --input-format text.")
    found = next((own for own, start in _BEGINNINGS.items() if re.match(start, beginning)), named)
    return found or ("csv" if has_text_column(preview, settings) else "text")


def read_rows(
    file: File, content: Content, format: Format, settings: ReadSettings, *, contexts: bool
) -> Rows:
    if format == "text":
        unit = settings.unit or ("line" if contexts else "file")
        return read_plain(content, unit, verbatim=contexts, live=not file.base)
    read: Reader = resolve_name(f"{__package__}.{_READERS[format][0]}")
    return read(content, replace(settings, format=format))


def _suffix(file: File) -> str:
    return PurePosixPath(_COMPRESSED.sub("", file.base.lower())).suffix
