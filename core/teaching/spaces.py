"""What a model has to turn a use into vectors with. Either part may be missing."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Floats, Ints
from sensestream.core.encoding.settings import Device
from sensestream.core.methods.grounded.space import Space
from sensestream.core.model.encoded import EncoderArrays
from sensestream.core.model.layout import Arrays
from sensestream.core.text.passages import Passages


class Spaces(NamedTuple):
    grounded: Space | None = None
    encoder: EncoderArrays | None = None
    device: Device = "cpu"

    @classmethod
    def of(cls, model: Arrays, device: Device) -> "Spaces":
        return cls(Space.find(model), EncoderArrays.find(model), device)

    @property
    def encoded_width(self) -> int:
        return len(self.encoder.mean) if self.encoder else 0

    def encode(self, passages: Passages, tokens: Ints) -> Floats:
        """(tokens, encoded_width)"""
        if not self.encoder:
            return np.zeros((len(tokens), 0), np.float32)
        return self.encoder.encode(passages, tokens, self.device)
