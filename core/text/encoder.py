"""spaCy's convolutional encoder as plain matrix products, on the pipeline's own weights."""

from typing import Any

import numpy as np

from sensestream.core.arrays import Array, Floats, kernel

ROW_MULTIPLE = 48
"""BLAS rounds the rows at a ragged edge differently. Whole tiles keep a parse independent of
the batch that it was in."""


def whole_tiles(rows: int) -> int:
    return -(-rows // ROW_MULTIPLE) * ROW_MULTIPLE


def layers_named(model: Any, name: str) -> list[Any]:
    return [layer for layer in model.walk(order="dfs_pre") if layer.name == name]


class Affine:
    """A thinc Linear or Softmax layer, without the softmax."""

    def __init__(self, layer: Any) -> None:
        self.weights = np.ascontiguousarray(layer.get_param("W").T)
        self.bias = layer.get_param("b")

    def __call__(self, inputs: Floats) -> Floats:
        outputs: Floats = inputs @ self.weights
        outputs += self.bias
        return outputs


class _Maxout:
    """Maxout of three pieces and layer norm, added to a residual."""

    def __init__(self, maxout: Any, norm: Any) -> None:
        weights = maxout.get_param("W")  # (out, piece, in)
        if weights.shape[1] != 3:
            raise ValueError("not three maxout pieces")
        self._weights = np.ascontiguousarray(weights.T.reshape(weights.shape[2], -1))
        self._bias = np.ascontiguousarray(maxout.get_param("b").T)
        self._gain, self._shift = norm.get_param("G"), norm.get_param("b")

    def add(self, inputs: Floats, residual: Floats) -> None:
        _add_normalised(inputs @ self._weights, self._bias, self._gain, self._shift, residual)


class Encoder:
    """MultiHashEmbed and MaxoutWindowEncoder. About 0.7 million operations a token."""

    def __init__(self, model: Any) -> None:
        embed, encode = model.get_ref("embed"), model.get_ref("encode")
        (extractor,) = layers_named(embed, "extract_features")
        self.attributes: list[str] = extractor.attrs["columns"]
        self.width: int = model.get_dim("nO")
        self.padding: int = encode.attrs["pad"]
        self._tables = layers_named(embed, "hashembed")
        (self._mixer,) = _maxouts(embed)
        self._layers = _maxouts(encode)

    def embed(self, attributes: Array) -> Floats:
        """A vector for each row of lexical attributes."""
        n = len(attributes)
        joined = np.zeros((whole_tiles(n), self.width * len(self._tables)), np.float32)
        joined[:n] = np.hstack(
            [
                table.predict(np.ascontiguousarray(attributes[:, table.attrs["column"]]))
                for table in self._tables
            ]
        )
        vectors = np.zeros((len(joined), self.width), np.float32)
        self._mixer.add(joined, vectors)
        return vectors[:n]

    def encode(self, vectors: Floats) -> None:
        """Put embedded rows in context, in place. Passages lie `padding` zero rows apart."""
        windows = np.zeros((len(vectors), 3, self.width), np.float32)
        for layer in self._layers:
            windows[1:, 0], windows[:, 1], windows[:-1, 2] = vectors[:-1], vectors, vectors[1:]
            layer.add(windows.reshape(len(vectors), -1), vectors)


def _maxouts(model: Any) -> list[_Maxout]:
    pairs = zip(layers_named(model, "maxout"), layers_named(model, "layernorm"), strict=True)
    return [_Maxout(maxout, norm) for maxout, norm in pairs]


@kernel
def _add_normalised(pieces: Array, bias: Array, gain: Array, shift: Array, out: Array) -> None:
    width = len(gain)
    best = np.empty(width, np.float32)
    for row in range(len(out)):
        a, b, c = pieces[row], pieces[row, width:], pieces[row, 2 * width :]
        mean = variance = np.float32(0)
        for j in range(width):
            best[j] = np.maximum(
                np.maximum(a[j] + bias[0, j], b[j] + bias[1, j]), c[j] + bias[2, j]
            )
            mean += best[j]
        mean /= np.float32(width)
        for j in range(width):
            variance += (best[j] - mean) * (best[j] - mean)
        scale = np.float32(1) / np.sqrt(variance / np.float32(width) + np.float32(1e-8))
        for j in range(width):
            out[row, j] += (best[j] - mean) * scale * gain[j] + shift[j]
