"""The first labels: from examples, collocates, definitions, or the word's own statistics."""

from dataclasses import dataclass

import numpy as np

from sensestream.core.arrays import Array, Floats, Ids, Mask, unit
from sensestream.core.errors import InputError
from sensestream.core.methods.grounded.space import Space
from sensestream.core.text.passages import Passages, lemma_ids
from sensestream.core.text.words import Word
from .design import Attraction, design_matrix
from .features import RULE_REACH, Evidence, pseudo_use
from .lessons import AUTO, Lesson, Seed
from .spaces import Spaces
from .uses import TrainingUses, examples_of, word_id

_WORTH = 3.0
"""A sense's collocates and definition weigh as so many examples; so do the uses that they match."""
_DEFINING_GAIN = 3
"""A definition's word labels uses only if it is near the word this much oftener than by chance."""
_CANDIDATES, _LEAST_DOCUMENTS, _LEAST_GAIN, _COLLOCATES_A_SENSE = 60, 3, 2, 3


@dataclass
class Seeded:
    """The examples, then a pseudo-use for each sense with keywords, then the store's uses."""

    evidence: Evidence
    labels: Floats
    """(uses, senses). A row sums to the use's weight."""
    examples: TrainingUses
    stored: TrainingUses
    attraction: Attraction
    unmatched: list[Seed]
    """The collocates and definitions that are near no use."""

    @property
    def in_store(self) -> slice:
        return slice(len(self.labels) - len(self.stored), len(self.labels))


def label_seeds(lesson: Lesson, stored: TrainingUses, spaces: Spaces) -> Seeded:
    senses, own = lesson.senses, word_id(lesson.word)
    given = [seed for seed in lesson.seeds if seed.kind == "example"]
    examples = examples_of(lesson.word, lesson.aliases, given, spaces)
    fits = np.array([[sense in seed.senses for sense in senses] for seed in given], np.float32)
    fits = fits.reshape(-1, len(senses))
    real = Evidence.join([examples.evidence, stored.evidence])
    attraction, near = Attraction.of(real, spaces.grounded), real.near(RULE_REACH)
    keyed = [(seed, terms_of(seed, lesson.word)) for seed in lesson.seeds if seed.kind != "example"]
    keywords: list[dict[str, None]] = [{} for _ in senses]
    matched, unmatched = np.zeros((len(real), len(senses)), np.bool_), []
    for seed, terms in keyed:
        sense = senses.index(seed.senses[0])
        keywords[sense] |= dict.fromkeys(word for term in terms for word in term)
        shown = [_showing(near, lemma_ids(term), len(real)) for term in terms]
        if seed.kind == "collocate":
            shown = [np.all(shown, axis=0)]
            matched[:, sense] |= shown[0]
        else:
            for term, uses in zip(terms, shown, strict=True):
                gain = attraction.gains_of(lemma_ids(term)).max()
                matched[:, sense] |= uses & (gain >= _DEFINING_GAIN)
        if not np.any(shown):
            unmatched.append(seed)
    clear = matched[len(examples) :] & (matched[len(examples) :].sum(axis=1) == 1)[:, None]
    unnamed = clear & ~stored.places["named"][:, None]
    clear = np.where(unnamed.any(axis=0), unnamed, clear)
    with_keywords = [sense for sense, words in enumerate(keywords) if words]
    parts = [pseudo_use(list(keywords[sense]), own, spaces) for sense in with_keywords]
    labels = [fits / fits.sum(axis=1, keepdims=True), _WORTH * np.eye(len(senses))[with_keywords]]
    labels += [_WORTH * clear / (clear.sum(axis=0) + _WORTH)]
    evidence = Evidence.join([examples.evidence, *parts, stored.evidence])
    return Seeded(
        evidence, np.vstack(labels, dtype=np.float32), examples, stored, attraction, unmatched
    )


def terms_of(seed: Seed, word: str) -> list[list[str]]:
    """The content words of a collocate or definition, each as written and as its lemma."""
    if not seed.parse:
        return [[seed.text]]
    passages = Passages.unpack([seed.parse])
    tokens = np.flatnonzero(passages.classes)
    if seed.kind == "collocate" and not len(tokens):  # out of context, the tagger often errs
        tokens = np.arange(len(passages))
    pairs = zip(passages.strings("lemma", tokens), passages.strings("form", tokens), strict=True)
    return [list(dict.fromkeys(pair)) for pair in pairs if Word.parse(word).lemma not in pair]


def _showing(near: Array, lemmas: Ids, n: int) -> Mask:
    return np.bincount(near["use"][np.isin(near["parts"][:, 0], lemmas)], minlength=n) > 0


def choose_seeds(word: str, stored: TrainingUses, space: Space | None, senses: int) -> list[Seed]:
    """Collocates that are strongly drawn to the word, and whose uses are least like one another's.

    Each sense is named after its first.
    """
    unnamed = ~stored.places["named"]
    evidence, segments = stored.evidence.only(unnamed), stored.places["segment"][unnamed]
    attraction, near = Attraction.of(evidence, space), evidence.near(RULE_REACH)
    pairs = np.column_stack([near["parts"][:, 0], segments[near["use"]].astype(np.uint64)])
    lemmas, counts = np.unique(np.unique(pairs, axis=0)[:, 0], return_counts=True)
    gains = attraction.gains_of(lemmas)
    attested = (counts >= _LEAST_DOCUMENTS) & (gains >= _LEAST_GAIN)
    salience = counts * np.log(gains + 1e-9) * attested
    best = np.argsort(-salience, kind="stable")[: min(_CANDIDATES, (salience > 0).sum())]
    if len(best) < senses:
        raise InputError(
            f'The store has {len(stored):,} uses of "{word}": too few to choose {senses} '
            "collocates. Learn more text, or give seeds in a file."
        )
    lemmas, salience = lemmas[best], salience[best]
    design = design_matrix(evidence, np.unique(near["id"]), attraction, space)
    members = np.column_stack([_showing(near, lemma[None], len(evidence)) for lemma in lemmas])
    centred = (members / members.sum(axis=0) - 1 / len(members)).astype(np.float32)
    directions = unit(design.sums(centred)[1 if design.dense.shape[1] else 0].T)
    likeness = directions @ directions.T
    kinship = np.maximum(likeness, 0) ** 2
    chosen: list[int] = []
    for _ in range(senses):  # each stands for as much as it can of what none stands for yet
        covered = kinship[chosen].max(axis=0, initial=0)
        apart = 1 - np.sqrt(covered)
        chosen.append(int(np.argmax(apart**2 * (np.maximum(kinship - covered, 0) @ salience))))
    seeds = []
    for first in chosen:
        rivals = likeness[[other for other in chosen if other != first]].max(axis=0)
        own = np.flatnonzero((likeness[first] > 0.5) & (rivals < 0.2))
        picked = sorted({first, *own[: _COLLOCATES_A_SENSE - 1].tolist()})
        words = [evidence.spellings[int(lemma)] for lemma in lemmas[picked]]
        seeds += [Seed("collocate", [words[0]], text, AUTO) for text in words]
    return seeds
