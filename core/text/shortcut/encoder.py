"""spaCy's convolutional encoder as plain matrix products, on the pipeline's own weights."""

from typing import Any

import numpy as np

from sensestream.core.arrays import Array, Floats, kernel

_TILE = 24
"""BLAS rounds the rows at a ragged edge differently, which could tip a near tie in a parse."""
_ROWS_AT_ONCE = 8 * _TILE  # so that a product's factors and result stay in the processor's cache
_WINOGRAD = np.array([[2, 0, 0], [1, 1, 1], [1, -1, 1], [0, 0, 2]]) / 2


def whole_tiles(rows: int) -> int:
    return -(-rows // _TILE) * _TILE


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


class Encoder:
    """MultiHashEmbed and MaxoutWindowEncoder. About half a million operations a token."""

    def __init__(self, model: Any) -> None:
        embed, encode = model.get_ref("embed"), model.get_ref("encode")
        (extractor,) = layers_named(embed, "extract_features")
        self.attributes: list[str] = extractor.attrs["columns"]
        self.width: int = model.get_dim("nO")
        self.padding: int = encode.attrs["pad"]
        self._tables = layers_named(embed, "hashembed")
        (self._mixer,) = _maxouts(embed)
        self._layers = [
            (np.tensordot(_WINOGRAD, weights.reshape(3, self.width, -1), 1).astype("f4"), terms)
            for weights, terms in _maxouts(encode)
        ]

    def embed(self, attributes: Array) -> Floats:
        """A vector for each row of lexical attributes."""
        vectors = np.zeros((whole_tiles(len(attributes)), self.width), np.float32)
        padded = np.pad(attributes, ((0, len(vectors) - len(attributes)), (0, 0)))
        weights, terms = self._mixer
        for start in range(0, len(vectors), 4 * _ROWS_AT_ONCE):
            own = slice(start, start + 4 * _ROWS_AT_ONCE)
            columns = [np.ascontiguousarray(padded[own, t.attrs["column"]]) for t in self._tables]
            joined = np.hstack([t.predict(c) for t, c in zip(self._tables, columns, strict=True)])
            _add_rows(joined @ weights, terms, vectors[own])
        return vectors[: len(attributes)]

    def encode(self, vectors: Floats) -> None:
        """Put embedded rows in context, in place. Passages start on even rows, and lie at least
        `padding` zero rows apart.

        Two windows of three rows take four products and not six (Winograd, 1980).
        """
        blends = np.empty((4, _ROWS_AT_ONCE // 2, self.width), np.float32)
        products = np.empty((4, _ROWS_AT_ONCE // 2, 3 * self.width), np.float32)
        for weights, terms in self._layers:
            before = np.zeros(self.width, np.float32)
            for start in range(0, len(vectors), _ROWS_AT_ONCE):
                pairs = _blend(vectors, start, before, blends)
                np.matmul(blends[:, :pairs], weights, products[:, :pairs])
                _add_pairs(products, terms, vectors[start : start + 2 * pairs])


def _maxouts(model: Any) -> list[tuple[Floats, Floats]]:
    """Each layer's weights, and its terms: three pieces' biases, the norm's gain and its shift."""
    layers = []
    pairs = zip(layers_named(model, "maxout"), layers_named(model, "layernorm"), strict=True)
    for maxout, norm in pairs:
        weights = maxout.get_param("W")  # (out, piece, in)
        if weights.shape[1] != 3:
            raise ValueError("not three maxout pieces")
        terms = np.array([*maxout.get_param("b").T, norm.get_param("G"), norm.get_param("b")])
        layers.append((np.ascontiguousarray(weights.T.reshape(weights.shape[2], -1)), terms))
    return layers


@kernel
def _blend(vectors: Array, start: int, before: Array, blends: Array) -> int:
    """`before` is the row ahead of `start` as it was, and becomes that of the next call."""
    pairs, width = min(blends.shape[1], (len(vectors) - start) // 2), len(before)
    for pair in range(pairs):
        row = start + 2 * pair
        left = vectors[row - 1] if pair else before
        a, b, right = vectors[row], vectors[row + 1], vectors[min(row + 2, len(vectors) - 1)]
        for j in range(width):
            blends[0, pair, j] = left[j] - b[j]
        for j in range(width):
            blends[1, pair, j] = a[j] + b[j]
        for j in range(width):
            blends[2, pair, j] = b[j] - a[j]
        for j in range(width):
            blends[3, pair, j] = a[j] - right[j]
    for j in range(width):
        before[j] = vectors[start + 2 * pairs - 1, j]
    return pairs


@kernel
def _add_pairs(products: Array, terms: Array, out: Array) -> None:
    pieces = np.empty((2, products.shape[2]), np.float32)
    for pair in range(len(out) // 2):
        for j in range(products.shape[2]):
            pieces[0, j] = products[0, pair, j] + products[1, pair, j] + products[2, pair, j]
        for j in range(products.shape[2]):
            pieces[1, j] = products[1, pair, j] - products[2, pair, j] - products[3, pair, j]
        _add_rows(pieces, terms, out[2 * pair : 2 * pair + 2])


@kernel
def _add_rows(pieces: Array, terms: Array, out: Array) -> None:
    """Maxout and layer norm, added to a residual. `pieces` is spoilt."""
    width = terms.shape[1]
    for row in range(len(out)):
        best, b, c = pieces[row], pieces[row, width:], pieces[row, 2 * width :]
        mean = variance = np.float32(0)
        for j in range(width):
            best[j] = np.maximum(
                np.maximum(best[j] + terms[0, j], b[j] + terms[1, j]), c[j] + terms[2, j]
            )
            mean += best[j]
        mean /= np.float32(width)
        for j in range(width):
            variance += (best[j] - mean) * (best[j] - mean)
        scale = np.float32(1) / np.sqrt(variance / np.float32(width) + np.float32(1e-8))
        for j in range(width):
            out[row, j] += (best[j] - mean) * scale * terms[3, j] + terms[4, j]
