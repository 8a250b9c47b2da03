"""The fast way through spaCy's small pipelines: same weights, same parses, far less work.

A token's embedding depends only on its type, and its lemma on its type and tag, so both are
remembered. The rest is a few matrix products and one compiled loop.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy import attrs
from spacy.language import Language
from spacy.tokens import Doc

from sensestream.core.arrays import Array, Ints, bounds_of
from sensestream.core.text.encoder import Affine, Encoder, layers_named, whole_tiles
from sensestream.core.text.packing import TOKEN, Lexicon
from sensestream.core.text.tokens import doc_tokens, token_row
from sensestream.core.text.transitions import ArcEager

_COMPONENTS = ["tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer"]
_ROWS_AT_ONCE = 720  # so that a layer's input and output stay in the processor's cache
_PROBE = (
    "What did the old pilot say that she was looking for? Nobody knows, although a report "
    "appeared in 1998 which blamed the fog, the radio and a flock of geese.",
    "Rates aren't falling (yet).",
)
_ORTH, _IDX, _LENGTH, _LEXICAL = range(4)


class _Memo:
    """Rows of values by key, computed in bulk for the keys not met before."""

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        self._rows: dict[int, int] = {}
        self.values = np.zeros((1024, *shape), dtype)

    def rows(self, keys: Array, compute: Any) -> Ints:
        """The row of each key. `compute` gets the position of one token for each new key."""
        distinct, inverse = np.unique(keys, return_inverse=True)
        known, get = len(self._rows), self._rows.setdefault
        rows = np.array([get(key, len(self._rows)) for key in distinct.tolist()])
        if len(self._rows) > known:
            while len(self._rows) > len(self.values):
                self.values = np.concatenate([self.values, np.zeros_like(self.values)])
            holder = np.empty(len(distinct), np.int64)
            holder[inverse] = np.arange(len(keys))
            self.values[known : len(self._rows)] = compute(holder[rows >= known])
        return rows[inverse]


class Shortcut:
    def __init__(self, nlp: Language, lexicon: Lexicon) -> None:
        self._nlp, self._lexicon = nlp, lexicon
        pipes: dict[str, Any] = dict(nlp.pipeline)
        self._encoder = Encoder(pipes["tok2vec"].model)
        (softmax,) = layers_named(pipes["tagger"].model, "softmax")
        self._tagger, self._tags = Affine(softmax), pipes["tagger"].labels
        self._parser = ArcEager(pipes["parser"])
        self._ruler, self._lemmatizer = pipes["attribute_ruler"], pipes["lemmatizer"]
        index = self._lemmatizer.lookups.get_table("lemma_index", {})
        for pos in list(index):
            index[pos] = set(index[pos])  # shipped as lists, and searched for every new word
        self._labels = np.array([lexicon[label] for label in self._parser.labels])
        names = ["ORTH", "IDX", "LENGTH", *self._encoder.attributes]
        self._columns = [attrs.IDS[name] for name in names]
        self._embeddings = _Memo((self._encoder.width,), np.float32)
        self._entries = _Memo((), TOKEN)

    @classmethod
    def checked(cls, nlp: Language, lexicon: Lexicon) -> "Shortcut | None":
        """A shortcut, if the pipeline has the shape for one and parses a probe the same."""
        if nlp.pipe_names != _COMPONENTS:
            return None
        try:
            shortcut = cls(nlp, lexicon)
            ours = shortcut.tokens([nlp.make_doc(text) for text in _PROBE])
        except (KeyError, ValueError):
            return None
        stock = doc_tokens(nlp.pipe(_PROBE), lexicon)
        same = all((ours[key] == stock[key]).all() for key in ("tag", "head", "label", "lemma"))
        return shortcut if same else None

    def tokens(self, docs: Sequence[Doc]) -> Array:
        """Tag, parse and lemmatise tokenised passages."""
        table = np.concatenate([doc.to_array(self._columns) for doc in docs])
        lexical = table[:, _LEXICAL:]
        types = lexical @ (np.arange(lexical.shape[1], dtype=np.uint64) * 2 + 3) ** 9
        rows = self._embeddings.rows(types, lambda new: self._encoder.embed(lexical[new]))
        tags, heads, labels = self._predict(rows, np.array([len(doc) for doc in docs]))
        orths = table[:, _ORTH]
        pairs = orths * np.uint64(2 * len(self._tags) + 1) + tags.astype(np.uint64)
        entries = self._entries.rows(pairs, lambda new: self._lemmatise(orths[new], tags[new]))
        tokens = self._entries.values.take(entries)
        tokens["start"], tokens["end"] = table[:, _IDX], table[:, _IDX] + table[:, _LENGTH]
        tokens["head"], tokens["label"] = heads, self._labels[labels]
        return tokens

    def _predict(self, rows: Ints, sizes: Ints) -> tuple[Ints, Ints, Ints]:
        pad, bounds = self._encoder.padding, bounds_of(sizes)
        padded = bounds_of(sizes + pad)
        tags, heads, labels = np.empty((3, len(rows)), np.int64)
        first = 0
        while first < len(sizes):
            fitting = int(np.searchsorted(padded, padded[first] + _ROWS_AT_ONCE - pad, "right"))
            last = max(fitting - 1, first + 1)
            own, lengths = slice(bounds[first], bounds[last]), sizes[first:last]
            gaps = pad * np.arange(1, len(lengths) + 1)
            places = np.arange(lengths.sum()) + np.repeat(gaps, lengths)
            shape = whole_tiles(padded[last] - padded[first] + pad), self._encoder.width
            vectors = np.zeros(shape, np.float32)
            vectors[places] = self._embeddings.values[rows[own]]
            self._encoder.encode(vectors)
            tags[own] = self._tagger(vectors).argmax(axis=1)[places]
            starts = padded[first:last] - padded[first] + pad
            heads[own], labels[own] = self._parser.parse(vectors, starts, lengths)
            first = last
        return tags, heads, labels

    def _lemmatise(self, orths: Array, tags: Ints) -> Array:
        """Run the pipeline's own rules on each pair, kept apart so that no rule spans two."""
        strings = self._nlp.vocab.strings
        words = [word for orth in orths.tolist() for word in (strings[orth], "|")]
        names = [name for tag in tags.tolist() for name in (self._tags[tag], "")]
        doc = self._ruler(Doc(self._nlp.vocab, words=words, tags=names))
        rows = []
        for index, name in enumerate(names[::2]):
            token = doc[2 * index]
            lemma = token.lemma_ or self._lemmatizer.lemmatize(token)[0]
            rows.append(token_row(self._lexicon, token.text, lemma, token.pos_, name))
        return np.array(rows, TOKEN)
