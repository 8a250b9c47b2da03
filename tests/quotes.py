"""Finds what is left of a text."""

from pathlib import Path

import zstandard

from sensestream import Model


def holders(folder, content):
    """The files that hold these bytes, as they are or in any Zstandard frame."""
    found = []
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        data = path.read_bytes()
        pieces = [data]
        for frame in data.split(zstandard.FRAME_HEADER)[1:]:
            try:
                unpacker = zstandard.ZstdDecompressor().decompressobj()
                pieces.append(unpacker.decompress(zstandard.FRAME_HEADER + frame))
            except zstandard.ZstdError:
                continue
        found += [path.name] * any(content in piece for piece in pieces)
    return found


def first_quote(dir, word="cloud"):
    return Model.open(dir).senses(word)[-1].examples[0]
