"""Which format a file has, by its name or else its first lines, and the reader for it."""

import re
from pathlib import PurePosixPath

from sensestream.core.errors import InputError
from .conllu import read_conllu
from .json_records import read_json, significant_lines
from .markup import read_page, read_wiki
from .plain import read_plain
from .records import Rows
from .settings import Format, ReadSettings
from .sources import File
from .streams import Bytes, decode_text
from .tables import has_text_column, read_csv, read_parquet

_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    ".csv": "csv",
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".conllu", ".conll"), "conllu"),
}
_TOLD_BY_CONTENT = re.compile(r"|\.(txt|text|zip|tar|tgz|\d+)")
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zstd)$")
_OFFICE = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".epub", ".doc", ".xls", ".pdf", ".rtf")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19]")
_BEGINNINGS: dict[Format, re.Pattern[str]] = {
    "json": re.compile(r'\{\s*["}]|\[\s*(\{|"[^"]*"\s*[],]|\]$)'),
    "wiki": re.compile(r"<doc [^\n]*\bid="),
    "html": re.compile(r"<(\?xml|!doctype html|html|head|body)\b", re.I),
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
    if suffix in _OFFICE:
        raise NotText(f"a {suffix} file", "Save it as plain text or CSV.")
    known = suffix in _SUFFIXES or _TOLD_BY_CONTENT.fullmatch(suffix)
    if not (known or file.chosen or settings.format):
        raise NotText(f"a file of unknown type ({suffix})", "")


def read_rows(file: File, stream: Bytes, settings: ReadSettings, *, contexts: bool) -> Rows:
    format = settings.format or _SUFFIXES.get(_suffix(file))
    if format == "parquet" or stream.peek().startswith(b"PAR1\x15"):
        return read_parquet(stream, settings)
    text, preview = decode_text(stream, settings.encoding, "surrogateescape", newline="")
    if len(_CONTROLS.findall(preview)) > 2 + len(preview) / 50:
        raise NotText("a binary file", "If it is text, name its encoding with --encoding.")
    match format or _format_of(preview, settings):
        case "json":
            return read_json(text, preview, settings)
        case "csv" | "tsv":
            return read_csv(text, preview, settings, tabs=format == "tsv")
        case "html" | "markdown":
            return read_page(text, settings.unit or "file", markdown=format == "markdown")
        case "wiki":
            return read_wiki(text)
        case "conllu":
            return read_conllu(text)
        case _:
            unit = settings.unit or ("line" if contexts else "file")
            return read_plain(text, unit, verbatim=contexts)


def _suffix(file: File) -> str:
    return PurePosixPath(_COMPRESSED.sub("", file.base.lower())).suffix


def _format_of(preview: str, settings: ReadSettings) -> Format:
    beginning = "\n".join(significant_lines(preview)[:3]).lstrip()
    for format, pattern in _BEGINNINGS.items():
        if pattern.match(beginning):
            return format
    return "csv" if has_text_column(preview, settings) else "text"
