"""The uses that a word is taught from: the user's examples, and a sample of the store's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, ordinals
from sensestream.core.store.batches import DOCUMENT
from sensestream.core.store.searching import documents_with
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text.collocations import AROUND, phrases_around
from sensestream.core.text.forms import Forms
from sensestream.core.text.hashing import mix_all
from sensestream.core.text.names import in_longer_name
from sensestream.core.text.passages import CLASS_BITS, Passages, word_ids
from sensestream.core.text.targets import tokens_at
from sensestream.core.text.words import NOUN, Word
from .features import Evidence, evidence_at
from .lessons import Seed
from .spaces import Spaces

_MOST_USES, _MOST_TOKENS, _MOST_A_SEGMENT = 2000, 6_000_000, 8
_MOST_ENCODED = 500
"""An encoder needs fewer uses, and takes a second for each hundred."""
_OTHER_USES, _OTHER_DOCUMENTS = 200, 300

PLACE = np.dtype(
    [
        ("document", DOCUMENT),
        ("sentence_id", "<u8"),
        ("segment", "<i8"),
        ("span", "<i8", 2),
        ("sentence", "<i8", 2),
        ("named", "?"),
        ("around", AROUND),
    ]
)
"""`named`: the use is in a longer name, such as Robin Hood, and may have none of the senses."""


@dataclass
class TrainingUses:
    evidence: Evidence
    places: Array
    """A PLACE for each."""

    def __len__(self) -> int:
        return len(self.places)

    @classmethod
    def at(
        cls, passages: Passages, first: Ints, last: Ints, word: str, spaces: Spaces
    ) -> "TrainingUses":
        places = np.zeros(len(first), PLACE)
        places["segment"] = passages.documents[last]
        places["sentence_id"] = passages.sentence_ids[passages.sentences[last]]
        places["named"] = in_longer_name(passages, first, last)
        places["span"] = passages.spans(first, last)
        places["sentence"] = passages.sentence_spans(first, last)
        if space := spaces.grounded:
            lemmas = space.lemma_index.find(passages.lemmas & ~CLASS_BITS)
            places["around"] = phrases_around(passages, first, last, lemmas.__getitem__)
        own = word_id(word).repeat(len(first))
        return cls(evidence_at(passages, first, last, own, spaces, spelt=True), places)

    @classmethod
    def join(cls, parts: Sequence["TrainingUses"]) -> "TrainingUses":
        evidence = Evidence.join([part.evidence for part in parts])
        return cls(evidence, np.concatenate([part.places for part in parts]))


def word_id(word: str) -> Ids:
    lemma, word_class = Word.parse(word)
    return word_ids([lemma], word_class)


def examples_of(
    word: str, aliases: Sequence[str], examples: Sequence[Seed], spaces: Spaces
) -> TrainingUses:
    """A use for each example: at its span, or else where the word first stands."""
    passages = Passages.unpack([example.parse for example in examples])
    matches = Forms([(word, aliases)]).find(passages)
    runs = np.empty((2, len(examples)), np.int64)
    for index, example in enumerate(examples):
        first, last = tokens_at(passages, index, example.span or (0, len(example.text)))
        at = np.searchsorted(matches.first, first)
        if at < len(matches.last) and matches.last[at] <= last:
            first, last = matches.first[at], matches.last[at]
        elif not example.span:
            raise example.fault(
                f'"{Word.parse(word).lemma}" is not in the example. Give its span, or add an alias.'
            )
        else:
            check_span(example, passages, first, last, whole=True)
        runs[:, index] = first, last
    return TrainingUses.at(passages, runs[0], runs[1], word, spaces)


def check_span(example: Seed, passages: Passages, first: int, last: int, *, whole: bool) -> None:
    """A span that cuts words apart was probably counted in another text, or in bytes."""
    start, end = example.span or (0, 0)
    if last < first:
        raise example.fault(f"There is no word at the span {[start, end]}.")
    # Only letters next to the span count: a word of a URL may be parsed as a part of one token.
    before = example.text[passages.tokens["start"][first] : start][-1:]
    after = example.text[end : passages.tokens["end"][last]][:1]
    if whole and (before.isalpha() or after.isalpha()):
        raise example.fault(
            f'The span {[start, end]} cuts a word: it marks "{example.text[start:end][:40]}". '
            "A span counts characters from 0, and excludes its end."
        )


def stored_uses(
    snapshot: Snapshot | None, word: str, aliases: Sequence[str], spaces: Spaces
) -> TrainingUses:
    """A sample of uses, from documents drawn by hash. Only those documents are read."""
    forms = Forms([(word, aliases)])

    def runs(passages: Passages) -> tuple[Ints, Ints]:
        first, last, _ = forms.find(passages, passages.classes == NOUN)
        kept = ordinals(passages.documents[last]) < _MOST_A_SEGMENT
        return first[kept], last[kept]

    numbers = np.array(documents_with(snapshot, word, aliases)[0] if snapshot else [], np.uint64)
    return _read(snapshot, numbers[np.argsort(mix_all(numbers, np.uint64(1)))], runs, word, spaces)


def uses_of_other_words(snapshot: Snapshot, word: str, spaces: Spaces) -> TrainingUses:
    """Uses of other words of the same class, to stand for `other` where the word is too rare."""
    (own,) = word_id(word)

    def runs(passages: Passages) -> tuple[Ints, Ints]:
        alike = (passages.classes == Word.parse(word).word_class) & (passages.words != own)
        tokens = np.random.default_rng(0).permutation(np.flatnonzero(alike))
        tokens = tokens[: _OTHER_USES * len(passages.document_bounds) // len(numbers)]
        return tokens, tokens

    last = snapshot.totals.numbered
    numbers = np.unique(np.linspace(1, last, _OTHER_DOCUMENTS).astype(np.uint64))
    return _read(snapshot, numbers, runs, word, spaces)


def _read(
    snapshot: Snapshot | None,
    numbers: Ids,
    runs: Callable[[Passages], tuple[Ints, Ints]],
    word: str,
    spaces: Spaces,
) -> TrainingUses:
    none = np.empty(0, np.int64)
    parts, tokens = [TrainingUses.at(Passages.unpack([]), none, none, word, spaces)], 0
    store_tokens = snapshot.totals.tokens if snapshot else 0
    for batch in snapshot.batches(numbers.tolist()) if snapshot else ():
        passages, segments = batch.in_segments(store_tokens)
        first, last = runs(passages)
        capacity = (_MOST_ENCODED if spaces.encoder else _MOST_USES) - sum(map(len, parts))
        parts.append(TrainingUses.at(passages, first[:capacity], last[:capacity], word, spaces))
        places = parts[-1].places
        places["document"] = segments[places["segment"]]
        places["segment"] += tokens  # so that no two batches' are alike
        tokens += len(passages)
        if len(first) >= capacity or tokens >= _MOST_TOKENS:
            break
    return TrainingUses.join(parts)
