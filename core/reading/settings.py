"""How to read files, where their names and contents do not say."""

import io
from dataclasses import dataclass
from typing import Literal

from sensestream.core.errors import UsageError
from sensestream.core.settings import setting
from .fields import FieldSettings

BinaryFormat = Literal["parquet", "xlsx", "pdf", "docx"]
MarkupFormat = Literal["html", "markdown", "xml", "wiki"]
Format = Literal["text", "json", "csv", "tsv", BinaryFormat, MarkupFormat, "mail", "conllu"]
Unit = Literal["file", "paragraph", "line"]


@dataclass(frozen=True)
class ReadSettings(FieldSettings):
    """Input."""

    format: Format | None = setting(
        None, "Read every file as this, whatever its name.", flag="input-format"
    )
    encoding: str | None = setting(
        None, "The files' encoding, such as cp1252, if not UTF-8 or named by a byte-order mark."
    )
    unit: Unit | None = setting(
        None, "What one record of plain text is. By default a file to learn from, a line to tag."
    )
    id_prefix: str = setting("", "Put this before each id, to keep two files' ids apart.")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise UsageError(
                f'"{self.encoding}" is not an encoding. Give --encoding a name such as cp1251.'
            ) from None
