"""All the measures for one system's answers, word by word and over the set."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import get_args

from msgspec import Struct

from sensestream.core.reading.labelled.instances import Graded, Instance, best
from .credit import Grain, SenseMap, credit
from .measures import adjusted_rand_index, fuzzy_bcubed, fuzzy_nmi, harmonic_mean

FOLDS = 5


class Rates(Struct):
    precision: float
    recall: float
    f: float

    @classmethod
    def of(cls, precision: float, recall: float) -> "Rates":
        return cls(precision, recall, harmonic_mean(precision, recall))


class Accuracy(Rates):
    """Precision and recall are over all uses together."""

    recall_by_word: float
    """The mean of each word's recall."""


class Scores(Struct, omit_defaults=True):
    """One system on one word or, with no `word`, on the whole set."""

    system: str
    word: str | None
    uses: int
    coverage: float
    senses: float
    """How many senses a word's answers use, on average."""
    ari: float | None
    """None when no word has two gold senses."""
    fuzzy_nmi: float
    fuzzy_bcubed: Rates
    mapped: Accuracy
    """Answers in the gold's own names need no mapping: for them this equals `fine`."""
    fine: Accuracy | None = None
    mixed: Accuracy | None = None
    coarse: Accuracy | None = None


class System(Struct):
    """An answer for each instance, in their order."""

    name: str
    answers: Sequence[Graded]
    exact: bool = False
    """Whether the answers are in the gold's own sense names."""
    surplus: Sequence[Instance] = ()
    """A key's answers for uses that the gold lacks. SemEval's fuzzy scorers count them."""


def score(
    instances: Sequence[Instance], system: System, sense_map: SenseMap | None = None
) -> list[Scores]:
    """The scores on the whole set, then on each word."""
    words: dict[str, list[tuple[Graded, Graded]]] = defaultdict(list)
    for instance, answer in zip(instances, system.answers, strict=True):
        words[instance.item].append((instance.senses, answer))
    surplus = defaultdict(list)
    for entry in system.surplus:
        surplus[entry.item].append(entry.senses)
    rows = [_word(word, words[word], surplus[word], system, sense_map) for word in sorted(words)]
    return [_overall(rows), *rows]


def _word(
    word: str,
    pairs: Sequence[tuple[Graded, Graded]],
    surplus: Sequence[Graded],
    system: System,
    sense_map: SenseMap | None,
) -> Scores:
    gold, answers = zip(*pairs, strict=True)
    answered = sum(map(bool, answers))

    def accuracy(given: Sequence[Graded], grain: Grain) -> Accuracy:
        earned = sum(credit(a, g, grain, sense_map or {}) for a, g in zip(given, gold, strict=True))
        return _accuracy(earned, answered, len(gold), earned / len(gold))

    top_gold, top_answers = list(map(best, gold)), list(map(best, answers))
    fuzzy: tuple[list[Graded], list[Graded]]
    fuzzy = [*gold, *({} for _ in surplus)], [*answers, *surplus]
    grains = get_args(Grain)[: 3 if sense_map else 1] if system.exact else ()
    return Scores(
        system.name,
        word,
        len(gold),
        answered / len(gold),
        len(set(top_answers) - {None}),
        adjusted_rand_index(top_gold, top_answers) if len(set(top_gold)) > 1 else None,
        fuzzy_nmi(*fuzzy),
        Rates.of(*fuzzy_bcubed(*fuzzy)),
        accuracy(answers if system.exact else map_senses(gold, top_answers), "fine"),
        *(accuracy(answers, grain) for grain in grains),
    )


def map_senses(gold: Sequence[Graded], answers: Sequence[str | None]) -> list[Graded]:
    """Rename each answer to the gold sense that it most often meets in the other folds.

    A use never votes on its own mapping, so splitting senses finely earns nothing. A sense that
    the other folds lack becomes their commonest gold sense.
    """
    mapped: list[Graded] = [{} for _ in gold]
    for fold in range(min(FOLDS, len(gold))):
        votes: dict[str | None, Counter[str]] = defaultdict(Counter)
        overall: Counter[str] = Counter()
        for i, (senses, answer) in enumerate(zip(gold, answers, strict=True)):
            if i % FOLDS != fold:
                votes[answer].update(senses.keys())
                overall.update(senses.keys())
        for i in range(fold, len(gold), FOLDS):
            if answers[i] is not None:
                mapped[i] = majority_sense(votes[answers[i]] or overall)
    return mapped


def majority_sense(counts: Mapping[str, int]) -> Graded:
    return {max(counts, key=counts.__getitem__): 1.0} if counts else {}


def _accuracy(earned: float, answered: float, uses: int, by_word: float) -> Accuracy:
    precision, recall = earned / (answered or 1), earned / uses
    return Accuracy(precision, recall, harmonic_mean(precision, recall), by_word)


def _overall(rows: Sequence[Scores]) -> Scores:
    uses = sum(row.uses for row in rows)
    answered = round(sum(row.coverage * row.uses for row in rows))

    def pooled(parts: Iterable[Accuracy]) -> Accuracy:
        recalls = [part.recall for part in parts]
        earned = sum(recall * row.uses for recall, row in zip(recalls, rows, strict=True))
        return _accuracy(earned, answered, uses, fmean(recalls))

    aris = [row.ari for row in rows if row.ari is not None]
    grains = [grain for grain in get_args(Grain) if getattr(rows[0], grain)]
    return Scores(
        rows[0].system,
        None,
        uses,
        answered / uses,
        fmean(row.senses for row in rows),
        fmean(aris) if aris else None,
        fmean(row.fuzzy_nmi for row in rows),
        Rates.of(
            fmean(row.fuzzy_bcubed.precision for row in rows),
            fmean(row.fuzzy_bcubed.recall for row in rows),
        ),
        pooled(row.mapped for row in rows),
        *(pooled(getattr(row, grain) for row in rows) for grain in grains),
    )
