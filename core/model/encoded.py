"""What a model that uses an encoder records of it."""

from typing import TYPE_CHECKING

import numpy as np

from sensestream.core.arrays import Floats, Ids, Ints, unit
from sensestream.core.encoding.checkpoints import Checkpoint
from sensestream.core.encoding.settings import Device
from .inventory import Inventory
from .layout import ArrayField, Arrays, JsonField, Layout

if TYPE_CHECKING:
    from sensestream.core.text.passages import Passages

_ENOUGH = 20


class EncoderArrays(Layout):
    checkpoint = JsonField("encoder.checkpoint", Checkpoint)
    mean = ArrayField("encoder.mean")
    deviation = ArrayField("encoder.deviation")
    """These two are of each dimension, over the uses of all words."""
    words = ArrayField("encoder.words", np.empty(0, np.uint64))
    """The sorted ids of the words whose induced senses are told apart by the encoder."""

    @classmethod
    def find(cls, arrays: Arrays) -> "EncoderArrays | None":
        return cls(arrays) if cls.fields()["checkpoint"].name in arrays else None

    @classmethod
    def of(cls, checkpoint: Checkpoint, some: Floats, words: Ids) -> "EncoderArrays":
        """Standardised on `some` uses' vectors, or not at all if they are too few."""
        mean, deviation = np.zeros(some.shape[1], np.float32), np.ones(some.shape[1], np.float32)
        if len(some) >= _ENOUGH:
            mean, deviation = some.mean(axis=0), some.std(axis=0) + np.float32(1e-6)
        return cls(cls.pack(checkpoint=checkpoint, mean=mean, deviation=deviation, words=words))

    def of_words(self, words: Ids) -> "EncoderArrays":
        return EncoderArrays(self.parts() | self.fields()["words"].pack(words))

    def encode(self, passages: "Passages", tokens: Ints, device: Device) -> Floats:
        """(tokens, width), standardised."""
        from sensestream.core.encoding.encoder import shared_encoder  # it has kernels

        encoder = shared_encoder(self.checkpoint, len(self.mean), device)
        return self.standardise(encoder.vectors(passages, tokens))

    def make_ready(self, device: Device) -> None:
        """Fail now, and not at the first text that needs the encoder."""
        folder = self.checkpoint.converted()
        if device != "cpu":
            from sensestream.core.encoding.runtime import runtime_of

            runtime_of(folder, device)

    def standardise(self, vectors: Floats) -> Floats:
        """At unit length, with no dimension louder than the others."""
        return unit((vectors - self.mean) / self.deviation)


def contextual_words(inventory: Inventory) -> list[str]:
    """Commonest first."""
    stored = EncoderArrays.find(inventory.arrays)
    rows = np.flatnonzero(np.isin(inventory.stored.ids, stored.words if stored else []))
    return list(map(inventory.name, rows[np.argsort(-inventory.counts[rows], kind="stable")]))
