"""Examples and clues for the paper's senses, from tagging a few stored uses of each word."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ints, argmax_of_runs, ordinals
from sensestream.core.messages import Example
from sensestream.core.store.batches import Batch
from sensestream.core.store.quoting import Quoter
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.vocabulary import Vocabulary
from sensestream.core.text.features import dependency_features
from sensestream.core.text.hashing import mix_all
from sensestream.core.text.targets import Targets
from .classifier import NaiveBayes
from .clusters import Clusters

_USES_A_WORD = 30
_EXAMPLES = 3
_CLUES = 6

_USE = np.dtype(
    [
        ("sense", "<i8"),
        ("doubt", "<f8"),
        ("sentence", "<u8"),
        ("rank", "<u8"),
        ("document", "<i8"),
        ("span", "<i8", 2),
        ("around", "<i8", 2),
    ]
)


class Usage(NamedTuple):
    """By sense. One that no drawn use was tagged with has neither."""

    examples: dict[int, list[Example]]
    clues: dict[int, list[int]]
    """The words most often in a dependency with the sense, as rows of the vocabulary."""


def observe(
    snapshot: Snapshot,
    vocabulary: Vocabulary,
    clusters: Clusters,
    tagger: NaiveBayes,
    quoter: Quoter,
) -> Usage:
    """One pass. Uses are drawn by a hash of their sentence, whatever the documents' order."""
    chances = np.append((np.diff(clusters.senses) > 0) * _USES_A_WORD / vocabulary.counts, 0)
    found: list[tuple[Array, Ints]] = [(np.empty(0, _USE), np.empty(0, np.int64))]
    found += (_tag(batch, vocabulary, chances, clusters, tagger) for batch in snapshot.batches())
    uses, links = map(np.concatenate, zip(*found, strict=True))

    uses = uses[np.lexsort([uses[key] for key in ("rank", "sentence", "doubt", "sense")])]
    _, once = np.unique(uses["sentence"] + uses["sense"].astype(np.uint64), return_index=True)
    uses = uses[np.sort(once)]
    uses = uses[ordinals(uses["sense"]) < _EXAMPLES]
    quotes = quoter.quote_all(uses["document"], uses["span"], uses["around"])
    usage = Usage(defaultdict(list), defaultdict(list))
    for sense, quote in zip(uses["sense"].tolist(), quotes, strict=True):
        usage.examples[sense].append(quote)

    links, counts = np.unique(links, return_counts=True)
    senses, words = np.divmod(
        links[np.lexsort([-counts, links // len(vocabulary)])], len(vocabulary)
    )
    kept = ordinals(senses) < _CLUES
    for sense, word in zip(senses[kept].tolist(), words[kept].tolist(), strict=True):
        usage.clues[sense].append(word)
    return usage


def _tag(
    batch: Batch, vocabulary: Vocabulary, chances: Array, clusters: Clusters, tagger: NaiveBayes
) -> tuple[Array, Ints]:
    """The drawn uses that have evidence, and each (sense, linked word) as one number."""
    passages = batch.passages
    rows = np.where(passages.classes, vocabulary.index.find(passages.words), -1)
    sentences = passages.sentence_ids[passages.sentences]
    draws = mix_all(sentences ^ passages.words, np.uint64(0)) / 2.0**64
    tokens = np.flatnonzero(draws < chances[rows])
    if not len(tokens):
        return np.empty(0, _USE), np.empty(0, np.int64)
    verdicts = tagger.classify(passages, Targets(tokens, tokens, rows[tokens]), explain=False)
    senses, bounds = clusters.of_words(rows[tokens])
    best = argmax_of_runs(verdicts.probabilities, bounds)
    clear = verdicts.informed | (np.diff(bounds) == 1)
    tokens, best = tokens[clear], best[clear]

    uses, documents = np.empty(len(tokens), _USE), batch.documents
    uses["sense"], uses["doubt"] = senses[best], -verdicts.probabilities[best]
    uses["sentence"] = sentences[tokens]
    uses["rank"] = documents["rank"][passages.documents[tokens]]
    uses["document"] = documents["number"][passages.documents[tokens]]
    uses["span"] = passages.spans(tokens, tokens)
    uses["around"] = passages.sentence_spans(tokens, tokens)

    sense_at = np.full(len(passages), -1)
    sense_at[tokens] = senses[best]
    linked = dependency_features(passages, wanted=sense_at >= 0)
    known = rows[linked.others] >= 0
    return uses, (sense_at[linked.tokens] * len(vocabulary) + rows[linked.others])[known]
