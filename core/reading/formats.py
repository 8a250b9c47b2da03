"""Which format a file has, by its name or else its first lines, and the reader for it."""

import re
from pathlib import PurePosixPath

from sensestream.core.errors import InputError
from .conllu import read_conllu
from .json_records import read_json, significant_lines
from .mail import read_mail
from .markup import read_page, read_wiki, read_xml
from .office import read_docx, read_pdf, read_sheets
from .plain import read_plain
from .records import Rows
from .settings import Format, ReadSettings
from .sources import File
from .streams import Bytes, decode_text, preview_text
from .tables import DELIMITERS, has_text_column, read_csv, read_parquet

_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    ".csv": "csv",
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "xlsx"),
    **dict.fromkeys((".xml", ".nxml", ".tei"), "xml"),
    ".pdf": "pdf",
    ".docx": "docx",
    **dict.fromkeys((".eml", ".mbox"), "mail"),
    **dict.fromkeys((".conllu", ".conll"), "conllu"),
}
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
_BEGINNINGS: dict[Format, re.Pattern[str]] = {
    "json": re.compile(r'\{\s*["}]|\[\s*(\{|"[^"]*"\s*[],]|\]$)'),
    "wiki": re.compile(r"<doc [^\n]*\bid="),
    "html": re.compile(r"(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b", re.I),
    "xml": re.compile(r"<(\?xml|!DOCTYPE|[\w:-]+ [^>]*xmlns)\b"),
    "mail": re.compile(
        r"From \S+ .*\d\n[\w-]+: |(?=(.+\n){0,40}?From: .*@)([\w-]+: .*\n([ \t].*\n)*){3}"
    ),
    "conllu": re.compile(r"1(-\d+)?(\t[^\t\n]+){9}(\n|$)"),
}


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


def is_zipped_document(file: File, stream: Bytes, settings: ReadSettings) -> bool:
    return _binary_format(file, stream, settings) in ("docx", "xlsx")


def _binary_format(file: File, stream: Bytes, settings: ReadSettings) -> Format | None:
    """The format that the first bytes, the settings or the name give."""
    head, named = stream.peek(), settings.format or _SUFFIXES.get(_suffix(file))
    if head.startswith((b"PAR1\x15", b"%PDF-")):
        return "pdf" if head.startswith(b"%") else "parquet"
    if (
        not named
        and head.startswith(b"PK")
        and head.startswith((b"[Content_Types]", b"_rels/"), 30)
    ):
        return "docx" if b"word/" in head else "xlsx"
    return named


def read_rows(file: File, stream: Bytes, settings: ReadSettings, *, contexts: bool) -> Rows:
    format, unit = _binary_format(file, stream, settings), settings.unit or "file"
    match format:
        case "parquet":
            return read_parquet(stream, settings)
        case "xlsx":
            return read_sheets(stream, settings)
        case "pdf":
            return read_pdf(stream, unit)
        case "docx":
            return read_docx(stream, unit)
    preview = preview_text(stream, settings.encoding)
    if len(_CONTROLS.findall(preview)) > 2 + len(preview) / 50:
        raise NotText("a binary file", "If it is text, name its encoding with --encoding.")
    if not settings.format and format in (None, "xml"):
        format = _format_of(preview, settings, format)
    if format == "mail":
        return read_mail(stream, settings.encoding)
    if format == "xml":
        return read_xml(stream, unit, settings.encoding)
    text = decode_text(stream, settings.encoding, "surrogateescape", newline="")
    match format:
        case "json":
            return read_json(text, preview, settings)
        case "csv" | "tsv":
            return read_csv(
                text, preview, settings, delimiters="\t" * (format == "tsv") + DELIMITERS
            )
        case "html" | "markdown":
            return read_page(text, unit, markdown=format == "markdown")
        case "wiki":
            return read_wiki(text)
        case "conllu":
            return read_conllu(text)
        case _:
            unit = settings.unit or ("line" if contexts else "file")
            return read_plain(text, unit, verbatim=contexts, live=not file.base)


def _suffix(file: File) -> str:
    return PurePosixPath(_COMPRESSED.sub("", file.base.lower())).suffix


def _format_of(preview: str, settings: ReadSettings, named: Format | None) -> Format:
    beginning = "\n".join(significant_lines(preview)[:40]).lstrip() + "\n"
    for kind, start in _NOT_READ_BEGINNINGS.items():
        if re.match(start, beginning):
            raise NotText(kind, f"{_CONVERT} To learn it as it is, give --input-format text.")
    for format, pattern in _BEGINNINGS.items():
        if pattern.match(beginning):
            return format
    return named or ("csv" if has_text_column(preview, settings) else "text")
