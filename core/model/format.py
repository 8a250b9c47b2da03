"""What a model holds, and the name that each part is stored under. See docs/store.md.

A model is a set of named arrays and a manifest of their checksums. The arrays here are those that
every model has, whatever its method; each method lays out its own beside its code.
"""

import mmap
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import xxhash
import zstandard

from sensestream.core.arrays import Array, bounds_of
from sensestream.core.errors import DamagedModelError, ModelError
from sensestream.core.messages import ModelNotice, Sense
from sensestream.core.nesting import decode_stored
from sensestream.core.text.pipelines import language_of, where_is
from .layout import ArrayField, BlobsField, JsonField, Layout

FORMAT = 1
MANIFEST = "manifest.json"
TAUGHT = "taught."

ClassifierName = Literal["ridge", "list"]


class Provenance(msgspec.Struct):
    """What a model was made from."""

    pipeline: str
    settings: dict[str, Any]
    origin: str = ""
    digest: str = ""
    revision: int = 0
    numbered: int = 0
    """It knows the store's documents up to this number."""
    documents: int = 0
    tokens: int = 0
    pipeline_folder: str | None = None
    """Where the pipeline is, if it is one that cannot be had by name."""

    @property
    def language(self) -> str:
        return language_of(self.pipeline)

    def locate_pipeline(self) -> str | None:
        """What to give a `Parser`, for text to be parsed as the model's was."""
        return where_is(self.pipeline, self.pipeline_folder)


class Manifest(msgspec.Struct, omit_defaults=True):
    format: int
    notice: ModelNotice
    provenance: Provenance = msgspec.field(name="basis")
    checksums: dict[str, str]
    files: dict[str, str] = {}
    """The arrays that were rewritten, each to a file of a new name."""

    def file(self, array: str) -> str:
        return self.files.get(array, f"{array}.npy")

    def all_files(self) -> set[str]:
        return set(map(self.file, self.checksums))

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self))

    def read_array(self, name: str, data: "bytes | mmap.mmap", where: object) -> Array:
        """From the content of its file, with no copy."""
        if xxhash.xxh3_128_hexdigest(data) != self.checksums[name]:
            raise damaged(where, f"{self.file(name)} does not match its checksum")
        header = BytesIO(data[:4096])
        np.lib.format.read_magic(header)
        shape, _, dtype = np.lib.format.read_array_header_1_0(header)
        return np.frombuffer(data, dtype, offset=header.tell()).reshape(shape)


class _Versioned(msgspec.Struct):
    format: Any


def read_manifest(data: bytes, where: object) -> Manifest:
    try:
        found = msgspec.json.decode(data, type=_Versioned).format
        if found != FORMAT:
            raise ModelError(
                f"The model in {where} has format {found}, and this sensestream reads "
                f"format {FORMAT}. Upgrade sensestream."
            )
        manifest = msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise damaged(where, f"{MANIFEST}: {error}") from None
    if any(Path(name).name != name for name in manifest.all_files()):
        raise damaged(where, f"{MANIFEST} names a file outside the model")
    return manifest


def damaged(where: object, cause: str) -> ModelError:
    return DamagedModelError(
        f'The model in {where} is damaged ({cause}). Run "sensestream rebuild" for a new one.'
    )


class Retired(msgspec.Struct):
    """A sense id that is no longer given out."""

    label: str
    model: int
    """The first model without it."""
    into: list[str]
    """The senses that took over its uses; none if it faded."""


def pack_senses(senses: list[Sense]) -> bytes:
    return zstandard.compress(msgspec.json.encode(senses), 1)


def unpack_senses(packed: bytes) -> list[Sense]:
    return decode_stored(zstandard.decompress(packed), list[Sense]) if packed else []


class Rule(msgspec.Struct):
    """A line of a decision list. The last one, the default, has no test."""

    test: str | None
    sense: str
    strength: float
    """The smoothed log of the odds of this sense against the others, where the test holds."""
    uses: int
    """The labelled uses in which the test holds."""


class TaughtWord(msgspec.Struct):
    word: str
    id: int
    aliases: list[str]
    names: list[str]
    """Of its senses, commonest first."""
    priors: list[float]
    classifier: ClassifierName
    uses: int
    lesson: str = ""
    """A hash of the lesson that it was trained on."""


class Catalogue(msgspec.Struct):
    words: list[TaughtWord] = []
    names: dict[str, dict[str, str]] = {}
    """By word: the id under which an induced sense is shown. Senses that share one are merged."""


def pack_rules(rules: list[Rule]) -> bytes:
    return zstandard.compress(msgspec.json.encode(rules), 1)


def unpack_rules(packed: bytes) -> list[Rule]:
    return msgspec.json.decode(zstandard.decompress(packed), type=list[Rule])


class InducedArrays(Layout):
    """Words are rows, in the order of their ids. Senses are rows too, a word's commonest first."""

    ids = ArrayField("words.ids", np.empty(0, np.uint64))
    counts = ArrayField("words.counts", np.empty(0, np.int64))
    is_phrase = ArrayField("words.phrases", np.empty(0, np.bool_))
    names = BlobsField("words.names", [])
    alphabetical = ArrayField("words.alphabetical", np.empty(0, np.int32))
    """The rows in the order of their names."""
    senses = BlobsField("words.entries", [])
    """Each word's, by `pack_senses`."""
    sense_bounds = ArrayField("words.senses", bounds_of([]))
    numbers = ArrayField("senses.numbers", np.empty(0, np.int64))
    """What follows the # in each sense's id."""
    shares = ArrayField("senses.shares", np.empty(0, np.float32))
    labels = BlobsField("senses.labels", [])
    retired = JsonField("senses.retired", dict[str, Retired])
    neighbour_bounds = ArrayField("thesaurus.bounds", bounds_of([]))
    neighbours = ArrayField("thesaurus.neighbours", np.empty(0, np.int32))
    similarities = ArrayField("thesaurus.scores", np.empty(0, np.float16))


class TaughtArrays(Layout):
    """Only a model with lessons has these. Each blob is of one of the catalogue's words."""

    catalogue = JsonField(TAUGHT + "catalogue", Catalogue)
    senses = BlobsField(TAUGHT + "entries")
    rules = BlobsField(TAUGHT + "rules")
    weights = BlobsField(TAUGHT + "weights")


QUOTING = InducedArrays.fields()["senses"], TaughtArrays.fields()["senses"]
"""The parts of a model that quote the text."""
