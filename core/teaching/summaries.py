"""What `senses` shows of a taught sense: its share, clues, related words and examples."""

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, best_columns, first_places, unit
from sensestream.core.messages import Example, Sense
from sensestream.core.methods.grounded.space import Space
from sensestream.core.model.inventory import Inventory
from sensestream.core.store.quoting import Quoter
from sensestream.core.text.collocations import TypicalPhrases
from sensestream.core.text.passages import lemma_ids
from sensestream.core.text.words import SenseId, Word
from .lessons import Lesson
from .seeds import Seeded

_CLUES, _EXAMPLES, _RELATED = 8, 3, 10
_ALIKE = 0.25
_ENOUGH_STORED = 20
"""With fewer uses in the store, the examples count in the shares too."""


def summarise_senses(
    lesson: Lesson,
    seeded: Seeded,
    probabilities: Floats,
    quoter: Quoter | None,
    space: Space | None,
) -> list[Sense]:
    """In the lesson's order. `probabilities` are those of all the seeded uses."""
    names, stored = lesson.senses, seeded.in_store
    labels = probabilities.argmax(axis=1)
    labels[: stored.start] = seeded.labels[: stored.start].argmax(axis=1)
    counted = labels[stored] if len(seeded.stored) >= _ENOUGH_STORED else labels
    shares = np.bincount(counted, minlength=len(names)) / len(counted)
    clues = _clues(seeded, labels, len(names))
    senses = []
    for sense, name in enumerate(names):
        chances = np.where(labels[stored] == sense, probabilities[stored, sense], 0)
        examples = _stored_examples(seeded, chances, quoter) or _given(lesson, seeded, name)
        id, share = str(SenseId.taught(lesson.word, name)), round(float(shares[sense]), 4)
        senses.append(Sense(id, lesson.word, name, share, clues[sense], [], examples))
    if quoter and space:
        places = seeded.stored.places
        typical = TypicalPhrases(
            places["around"], labels[stored], places["segment"], space.lemma_shares
        )
        chosen = places[typical.uses]
        written = quoter.texts(chosen["document"]["number"], chosen["span"] + typical.reach)
        for own, phrases in zip(senses, typical.spelt(written, len(senses)), strict=True):
            own.phrases = phrases
    return senses


def _clues(seeded: Seeded, labels: Ints, senses: int) -> list[list[str]]:
    """The nearby words that are drawn to the word, and to this sense more than to the others."""
    near = seeded.evidence.near()
    lemmas, columns = np.unique(near["parts"][:, 0], return_inverse=True)
    counts = np.zeros((senses, len(lemmas)))
    np.add.at(counts, (labels[near["use"]], columns), 1)
    sizes = np.bincount(labels, minlength=senses)[:, None] + 1
    elsewhere = (counts.sum(axis=0) - counts + 0.5) / (sizes.sum() - sizes)
    drawn = np.log(2 + seeded.attraction.gains_of(lemmas))
    scores = np.sqrt(counts) * drawn * np.log((counts + 0.5) / sizes / elsewhere)
    best = (lemmas[columns].tolist() for columns in best_columns(scores, _CLUES))
    return [[seeded.evidence.spellings[lemma] for lemma in own] for own in best]


def relate(senses: list[Sense], inventory: Inventory, space: Space | None) -> list[Sense]:
    """Give each of a word's thesaurus neighbours to the sense whose clues it is like."""
    if not space or (row := inventory.row(senses[0].word)) < 0:
        return senses

    def vectors(words: list[str]) -> Floats:
        rows = space.lemma_index.find(lemma_ids(Word.parse(word).lemma for word in words))
        return unit(space.lemmas.rows(rows) * (rows >= 0)[:, None])

    neighbours = inventory.neighbours(row)
    topics = unit(np.array([vectors(sense.clues).sum(axis=0) for sense in senses]))
    likeness = vectors([neighbour.word for neighbour in neighbours]) @ topics.T
    owners = np.where(likeness.max(axis=1) > _ALIKE, likeness.argmax(axis=1), -1)
    for place, sense in enumerate(senses):
        sense.related = [neighbours[at] for at in np.flatnonzero(owners == place)[:_RELATED]]
    return senses


def _stored_examples(seeded: Seeded, chances: Floats, quoter: Quoter | None) -> list[Example]:
    """The surest uses, each from another segment."""
    if not quoter:
        return []
    places = seeded.stored.places
    order = np.argsort(-chances * np.where(places["named"], 0.5, 1), kind="stable")
    places = places[order[: np.count_nonzero(chances)]]
    firsts = first_places(places["segment"])[:_EXAMPLES]
    return quote_places(places[firsts], quoter)


def quote_places(places: Array, quoter: Quoter) -> list[Example]:
    return quoter.quote_all(places["document"]["number"], places["span"], places["sentence"])


def _given(lesson: Lesson, seeded: Seeded, name: str) -> list[Example]:
    examples: list[Example] = []
    given = (seed for seed in lesson.seeds if seed.kind == "example")
    for seed, place in zip(given, seeded.examples.places, strict=True):
        if name in seed.senses and len(examples) < _EXAMPLES:
            (start, end), (opening, closing) = place["span"].tolist(), place["sentence"].tolist()
            span = start - opening, end - opening
            examples.append(Example(seed.document, None, {}, seed.text[opening:closing], span))
    return examples
