"""The fast way through spaCy's small pipelines: same weights, same parses, far less work.

A token's embedding depends only on its type, and its lemma on its type and tag, so both are
remembered. The rest is a few matrix products and one compiled loop.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from spacy import attrs
from spacy.language import Language

from sensestream.core.arrays import Array, Ints, bounds_of, runs
from sensestream.core.text.memo import Memo
from sensestream.core.text.packing import TOKEN, Lexicon
from sensestream.core.text.tokens import doc_tokens
from .chunks import Chunks
from .encoder import Affine, Encoder, layers_named, whole_tiles
from .lemmas import Lemmas
from .transitions import ArcEager

_COMPONENTS = ["tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer"]
_ROWS_AT_ONCE = 960
_MOST_THREADS = 4  # the steps between the products hold the interpreter's lock
_PROBE = (
    "What did the old pilot say that she was looking for? Nobody knows, although a report "
    "appeared in 1998 which blamed the fog, the radio and a flock of geese.",
    "Rates aren't falling (yet).",
)


class Shortcut:
    def __init__(self, nlp: Language, lexicon: Lexicon) -> None:
        pipes: dict[str, Any] = dict(nlp.pipeline)
        self._encoder, self._parser = Encoder(pipes["tok2vec"].model), ArcEager(pipes["parser"])
        (softmax,) = layers_named(pipes["tagger"].model, "softmax")
        self._tagger, self._lemmas = Affine(softmax), Lemmas(nlp, lexicon)
        self._labels = np.array([lexicon[label] for label in self._parser.labels])
        self.chunks = Chunks(nlp, self._encoder.attributes)
        self._follows = np.array(self._encoder.attributes) == "SPACY"
        self._embeddings = Memo((self._encoder.width,), np.float32)
        self._entries = Memo((), TOKEN)

    @classmethod
    def checked(cls, nlp: Language, lexicon: Lexicon) -> "Shortcut | None":
        """A shortcut, if the pipeline has the shape for one and parses a probe the same.

        The pipeline's new words then get only the attributes that the shortcut reads.
        """
        if nlp.pipe_names != _COMPONENTS:
            return None
        try:
            shortcut = cls(nlp, lexicon)
            ours, _ = shortcut.tokens(_PROBE)
        except (KeyError, ValueError):
            return None
        stock = doc_tokens(nlp.pipe(_PROBE), lexicon)
        compared = ["start", "end", "tag", "head", "label", "lemma"]
        if ours[compared].tolist() != stock[compared].tolist():
            return None
        read = {attrs.IDS[name] for name in ("LOWER", "IS_SPACE", *shortcut._encoder.attributes)}
        vocab: Any = nlp.vocab
        vocab.lex_attr_getters = {a: get for a, get in vocab.lex_attr_getters.items() if a in read}
        return shortcut

    def tokens(self, texts: Sequence[str], threads: int = 1) -> tuple[Array, Ints]:
        """Tag, parse and lemmatise clean passages. Returns the tokens, and how many each has."""
        types, starts, ends, spaced, sizes = self.chunks.tokenise(texts)
        lexical = self.chunks.types

        def embed(new: Ints) -> Array:
            columns = np.where(self._follows, spaced[new, None], lexical[types[new], 1:])
            return self._encoder.embed(columns)

        rows = self._embeddings.rows(2 * types + spaced, embed)
        tags, heads, labels = self._predict(rows, sizes, threads)
        entries = self._entries.rows(
            types * np.int64(len(self._lemmas.tags)) + tags,
            lambda new: self._lemmas.tokens(lexical[types[new], 0], tags[new]),
        )
        tokens = self._entries.values.take(entries)
        tokens["start"], tokens["end"] = starts, ends
        tokens["head"], tokens["label"] = heads, self._labels[labels]
        return tokens, sizes

    def _predict(self, rows: Ints, sizes: Ints, threads: int) -> Ints:
        """Each token's tag, head and label."""
        pad, bounds = self._encoder.padding + self._encoder.padding % 2, bounds_of(sizes)
        padded, predicted = bounds_of(sizes + sizes % 2 + pad), np.empty((3, len(rows)), np.int64)

        def predict(group: tuple[int, int]) -> None:
            first, last = group
            own, starts = slice(bounds[first], bounds[last]), padded[first:last] - padded[first]
            places = runs(starts + pad, sizes[first:last])
            shape = whole_tiles(padded[last] - padded[first] + pad), self._encoder.width
            vectors = np.zeros(shape, np.float32)
            vectors[places] = self._embeddings.values[rows[own]]
            self._encoder.encode(vectors)
            predicted[0, own] = self._tagger(vectors).argmax(axis=1)[places]
            predicted[1:, own] = self._parser.parse(vectors, starts + pad, sizes[first:last])

        groups = list(_groups(padded, _ROWS_AT_ONCE - pad))
        threads = min(threads, len(groups), _MOST_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            list((pool.map if threads > 1 else map)(predict, groups))
        return predicted


def _groups(bounds: Ints, size: int) -> Iterator[tuple[int, int]]:
    """Consecutive passages that fit in `size` rows, or a single one that does not."""
    first = 0
    while first < len(bounds) - 1:
        last = max(int(np.searchsorted(bounds, bounds[first] + size, "right")) - 1, first + 1)
        yield first, last
        first = last
