"""Examples and clues for the paper's senses, from tagging a few stored uses of each word."""

from collections import defaultdict
from itertools import islice
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ints, argmax_of_runs, ordinals
from sensestream.core.messages import Example
from sensestream.core.store.batches import Batch
from sensestream.core.store.quoting import Quoter
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.vocabulary import Vocabulary
from sensestream.core.text.collocations import AROUND, TypicalPhrases, phrases_around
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
        ("sentence_span", "<i8", 2),
        ("word", "<i8"),
        ("around", AROUND),
    ]
)


class Usage(NamedTuple):
    """By sense. One that no drawn use was tagged with has neither."""

    examples: dict[int, list[Example]]
    clues: dict[int, list[int]]
    """The words most often in a dependency with the sense, as rows of the vocabulary."""
    phrases: dict[int, list[str]]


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
    phrases = _phrases(uses, clusters, vocabulary, quoter)
    uses = uses[ordinals(uses["sense"]) < _EXAMPLES]
    quotes = quoter.quote_all(uses["document"], uses["span"], uses["sentence_span"])
    usage = Usage(defaultdict(list), defaultdict(list), phrases)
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


def _phrases(
    uses: Array, clusters: Clusters, vocabulary: Vocabulary, quoter: Quoter
) -> dict[int, list[str]]:
    """By sense, from uses that are in the order of their senses."""
    shares, typical = vocabulary.counts / max(vocabulary.counts.sum(), 1), {}
    places = [(np.empty(0, np.int64), np.empty((0, 2), np.int64))]
    for own in np.split(uses, np.flatnonzero(np.diff(uses["word"], prepend=-1)))[1:]:
        word = int(own["word"][0])
        found = TypicalPhrases(
            own["around"], own["sense"] - clusters.senses[word], own["document"], shares
        )
        typical[word] = found
        places.append((own["document"][found.uses], own["span"][found.uses] + found.reach))
    written, phrases = (
        iter(quoter.texts(*map(np.concatenate, zip(*places, strict=True)))),
        dict[int, list[str]](),
    )
    for word, found in typical.items():
        senses = range(*clusters.senses[word : word + 2])
        spelt = found.spelt(list(islice(written, len(found.uses))), len(senses))
        phrases.update(zip(senses, spelt, strict=True))
    return phrases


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
    uses["sentence_span"] = passages.sentence_spans(tokens, tokens)
    uses["word"], uses["around"] = (
        rows[tokens],
        phrases_around(passages, tokens, tokens, rows.__getitem__),
    )

    sense_at = np.full(len(passages), -1)
    sense_at[tokens] = senses[best]
    linked = dependency_features(passages, wanted=sense_at >= 0)
    known = rows[linked.others] >= 0
    return uses, (sense_at[linked.tokens] * len(vocabulary) + rows[linked.others])[known]
