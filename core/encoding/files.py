"""The files of an encoder: as it is published, and once it is converted."""

from pathlib import Path

import msgspec

CONFIG, TOKENIZER, WEIGHTS = PUBLISHED = "config.json", "tokenizer.json", "model.safetensors"
HEAD, SHAPE = "head.npz", "shape.json"

_TOKENS_A_SECOND = 3000
"""Of 6 layers of 768 on two ordinary cores. A budget is counted at this rate on any machine."""


class Shape(msgspec.Struct):
    layers: int
    width: int
    positions: int

    @property
    def tokens_a_second(self) -> float:
        return _TOKENS_A_SECOND * 6 / self.layers * (768 / self.width) ** 2

    def write(self, path: Path) -> None:
        path.write_bytes(msgspec.json.encode(self))

    @classmethod
    def read(cls, path: Path) -> "Shape":
        return msgspec.json.decode(path.read_bytes(), type=cls)
