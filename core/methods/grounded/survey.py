"""A first pass over the text, for what must be known before uses are drawn: which sentences
are repeats, and which compounds are phrases."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import xxhash

from sensestream.core.arrays import Array, Ids, Ints, Mask, kernel
from sensestream.core.store.snapshot import Batch
from sensestream.core.store.vocabulary import Vocabulary, commonest
from sensestream.core.text.hashing import mix
from sensestream.core.text.index import Index
from sensestream.core.text.packing import WORDLIKE
from sensestream.core.text.passages import Passages
from sensestream.core.text.phrases import candidates

SURVEYED_TOKENS = 64_000_000
"""Of a larger store, a sample this large decides the phrases, repeats and word vectors."""

_PHRASE_DOCUMENTS = 12
_PHRASE_NPMI = 0.4
_MOST_PHRASES = 20_000
_UNDATED = np.iinfo(np.int64).min

DOCUMENT = np.dtype([("number", "<i8"), ("time", "<i8"), ("rank", "<u8"), ("draw", "<f4")])
"""`rank` orders documents, earlier first; `draw` is uniform in [0, 1). Neither follows arrival."""


def describe_documents(batch: Batch) -> Array:
    documents = np.empty(len(batch.versions), DOCUMENT)
    hashes = np.array([xxhash.xxh3_64_intdigest(v.id.encode()) for v in batch.versions], np.uint64)
    documents["number"] = batch.numbers
    documents["time"] = [_UNDATED if v.time_ms is None else v.time_ms for v in batch.versions]
    days = np.clip(documents["time"] // 86_400_000 + 2**19, 0, 2**20 - 1).astype(np.uint64)
    documents["rank"] = days << np.uint64(44) | hashes >> np.uint64(20)
    documents["draw"] = (hashes & np.uint64(2**20 - 1)) / 2**20
    return documents


def is_dated(times: Ints) -> Mask:
    return times != _UNDATED  # type: ignore[no-any-return]


def sentence_ids(passages: Passages) -> Ids:
    """Equal for sentences with the same words, whatever their case, figures and punctuation."""
    return _sentence_ids(passages.forms, passages.flags, passages.sentence_bounds)


class Repeats(NamedTuple):
    """Sentences that recur, each with the one document in which it counts."""

    sentences: Ids
    keepers: Ids

    @classmethod
    def among(cls, sentences: Ids, ranks: Ids) -> "Repeats":
        order = np.argsort(sentences)
        sentences, ranks = sentences[order], ranks[order]
        distinct, starts, counts = np.unique(sentences, return_index=True, return_counts=True)
        return cls(distinct[counts > 1], np.minimum.reduceat(ranks, starts)[counts > 1])

    def joined(self, other: "Repeats") -> "Repeats":
        columns = (np.concatenate([a, a, b, b]) for a, b in zip(self, other, strict=True))
        return Repeats.among(*columns)


class Survey(NamedTuple):
    repeats: Repeats
    phrases: Ids
    phrase_counts: Ints


def survey(batches: Iterable[Batch], vocabulary: Vocabulary, share: float, tokens: int) -> Survey:
    """Look at the documents whose draw is under `share`, of a store with so many tokens.

    A phrase is a compound in enough documents whose words go together far beyond chance, by
    normalised pointwise mutual information (Bouma, 2009).
    """
    log_p = np.log(np.append(vocabulary.counts, 1) / max(tokens, 1)).astype(np.float32)
    seen: list[tuple[Array, ...]] = [_NOTHING_SEEN]
    for batch in batches:
        passages, documents = batch.passages, describe_documents(batch)
        drawn = documents["draw"] < share
        sentences = sentence_ids(passages)
        owners = passages.documents[passages.sentence_bounds[:-1]]
        runs = candidates(passages)
        first, last, ids = runs.cut(drawn[passages.documents[runs.last]])
        chance = [log_p[vocabulary.index.find(passages.words[t])] for t in (first, last, last - 1)]
        seen.append(
            (
                sentences[drawn[owners]],
                documents["rank"][owners[drawn[owners]]],
                ids,
                sentences[passages.sentences[last]].astype(np.uint32),
                documents["rank"][passages.documents[last]].astype(np.uint32),
                chance[0] + chance[1] + np.where(last - first > 1, chance[2], 0),
                (last - first).astype(np.uint8),
            )
        )
    sentences, ranks, *compounds = (np.concatenate(column) for column in zip(*seen, strict=True))
    return Survey(
        Repeats.among(sentences, ranks), *_phrases(*compounds, share=share, tokens=tokens)
    )


_NOTHING_SEEN = tuple(np.empty(0, kind) for kind in ("u8", "u8", "u8", "u4", "u4", "f4", "u1"))


def _phrases(*columns: Array, share: float, tokens: int) -> tuple[Ids, Ints]:
    ids, sentences, documents, chance, joints = columns
    frequent, seen = np.unique(ids, return_counts=True)
    frequent = frequent[seen >= _PHRASE_DOCUMENTS]
    rows = Index(frequent).find(ids)
    own = rows >= 0
    rows = rows[own].astype(np.int64)

    def distinct(keys: Array) -> Ints:
        pairs = np.sort(rows << 32 | keys[own])
        return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, minlength=len(frequent))

    counts = distinct(sentences) / share
    likeliest, joined = np.full(len(frequent), -np.inf), np.ones(len(frequent))
    np.maximum.at(likeliest, rows, chance[own].astype(np.float64))
    joined[rows] = joints[own]
    log_p = np.log(counts / max(tokens, 1))
    npmi = (log_p - likeliest) / (-log_p * joined)
    spread = np.minimum(distinct(documents), counts * share)
    chosen = np.flatnonzero((spread >= _PHRASE_DOCUMENTS) & (npmi >= _PHRASE_NPMI))
    chosen = chosen[commonest(counts[chosen], _MOST_PHRASES)]
    return frequent[chosen], counts[chosen].astype(np.int64)


@kernel
def _sentence_ids(forms: Array, flags: Array, bounds: Array) -> Array:
    ids = np.ones(len(bounds) - 1, np.uint64)
    for sentence in range(len(ids)):
        for token in range(bounds[sentence], bounds[sentence + 1]):
            if flags[token] & WORDLIKE:
                ids[sentence] = mix(ids[sentence], forms[token])
    return ids
