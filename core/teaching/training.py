"""From a lesson to a classifier, its rules and its senses."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO

import numpy as np

from sensestream.core.arrays import Floats, Ints, Mask, find
from sensestream.core.model.format import Rule, TaughtWord, pack_rules, pack_senses
from sensestream.core.model.induced import Periods
from sensestream.core.store.quoting import Quoter
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text.passages import lemma_ids
from sensestream.core.text.words import SenseId
from . import yarowsky
from .changes import taught_changes
from .decision_list import DecisionList, Tests
from .design import Design, design_matrix
from .features import CASE, FAMILIES, Evidence
from .fit import SeedFit, temper
from .lessons import OTHER, Lesson, Seed, Trained
from .ridge import Ridge
from .seeds import Seeded, label_seeds, terms_of
from .spaces import Spaces
from .summaries import summarise_senses
from .uses import TrainingUses, stored_uses, uses_of_other_words, word_id

_GROWN_WORTH, _AMPLE = 5.0, 20
"""A sense's bootstrapped uses weigh as so many examples, until the word has so many real ones."""
_OTHER_SHARE, _OTHER_WORTH, _ENOUGH_FOR_OTHER = 0.5, 3.0, 20
_LEXICAL = np.array([family in ("link", "nearby") for family in FAMILIES])
_OF_THE_WORD = np.array([family in ("own", "case") for family in FAMILIES])


class Trainer:
    """Trains against one model's vectors and one view of the store, if there is a store."""

    def __init__(
        self,
        spaces: Spaces,
        snapshot: Snapshot | None,
        quote_meta: Sequence[str],
        periods: Periods | None,
    ) -> None:
        """With `periods`, training also looks for change over time."""
        self.spaces, self.space, self._snapshot = spaces, spaces.grounded, snapshot
        self._quoter = Quoter(snapshot, quote_meta) if snapshot else None
        self._periods = periods
        self._last: tuple[list[str], TrainingUses] | None = None

    def stored(self, lesson: Lesson) -> TrainingUses:
        forms = [lesson.word, *lesson.aliases]
        if not self._last or self._last[0] != forms:
            self._last = (
                forms,
                stored_uses(self._snapshot, lesson.word, lesson.aliases, self.spaces),
            )
        return self._last[1]

    def has_vector(self, seed: Seed, word: str) -> bool:
        """Whether a collocate or definition that matches no use can count all the same."""
        ids = lemma_ids(lemma for term in terms_of(seed, word) for lemma in term)
        return bool(self.space and (self.space.lemma_index.find(ids) >= 0).any())

    def train(self, lesson: Lesson) -> Trained:
        settings, seeded = lesson.settings, label_seeds(lesson, self.stored(lesson), self.spaces)
        alone = not seeded.labels[:, -1].any()  # no seed speaks for `other`
        evidence, seeds, open, segments = self._arrange(lesson, seeded, alone=alone)
        ids = np.unique(evidence.features["id"])
        design = design_matrix(evidence, ids, seeded.attraction, self.space)
        if alone and open.sum() >= _ENOUGH_FOR_OTHER:
            _seed_other(design, seeds, open)
        contrasted = bool(seeds[:, -1].any())
        tests = Tests.of(evidence, None if contrasted else _LEXICAL[evidence.features["kind"]])
        kind = settings.classifier if contrasted else "list"
        counted = seeds / np.maximum(np.minimum(seeds.sum(axis=1, keepdims=True), 1), 1e-9)
        grown, residuals = np.zeros_like(seeds), list[int]()
        fit = SeedFit.of(evidence, seeds, has_other=OTHER in lesson.senses)
        # The more examples there are, the less the store's uses can add to them.
        need = 1.0 if alone else 1 / (1 + (len(seeded.examples) / _AMPLE) ** 3)
        if settings.bootstrap and contrasted and need > 0.01:
            learner = (
                yarowsky.by_rules(evidence, seeded.attraction, counted, open)
                if kind == "list"
                else yarowsky.by_centroids(design, seeds, open, segments)
            )
            trust = fit.trust(evidence)
            grown, residuals = yarowsky.bootstrap(
                lambda labels: temper(learner(labels), trust),
                seeds.shape[1],
                open,
                segments,
                settings,
            )
        if alone:  # the seeds of `other` were a guess
            seeds[grown[:, 0] > 0, -1] = counted[grown[:, 0] > 0, -1] = 0
        unlabelled = need * (open & ~grown.any(axis=1))
        rules = _rules(tests, counted + need * grown, unlabelled, contrasted=contrasted)
        classifier: Ridge | DecisionList = rules
        if kind == "ridge":
            labels = seeds + need * _GROWN_WORTH * grown / (grown.sum(axis=0) + 3)
            sure = np.arange(len(seeds)) < (0 if alone else len(seeded.examples))
            classifier = Ridge.fit(design, ids, seeded.attraction, labels, sure)
        trained = self._finish(
            lesson, seeded, classifier, fit, _spell(rules, _name(rules, tests, evidence), lesson)
        )
        trained.residuals, trained.unmatched = residuals, seeded.unmatched
        return trained

    def _arrange(
        self, lesson: Lesson, seeded: Seeded, *, alone: bool
    ) -> tuple[Evidence, Floats, Mask, Ints]:
        """The uses to learn from, their seed labels, which may get a label, and their segments."""
        evidence, seeds, places = seeded.evidence, seeded.labels.copy(), seeded.stored.places
        open, segments = np.zeros(len(seeds), np.bool_), np.zeros(len(seeds), np.int64)
        open[seeded.in_store] = ~places["named"] & ~seeds[seeded.in_store].any(axis=1)
        segments[seeded.in_store] = places["segment"]
        # People often write names in lower case, so half the store's uses must do without theirs.
        uses, kinds = evidence.features["use"], evidence.features["kind"]
        dropped = (kinds == CASE) & (uses >= seeded.in_store.start) & (uses % 2 == 1)
        evidence = replace(evidence, features=evidence.features[~dropped])
        if alone and open.sum() < _ENOUGH_FOR_OTHER and self._snapshot and self.space:
            others = uses_of_other_words(self._snapshot, lesson.word, self.spaces)
            evidence = Evidence.join([evidence, others.evidence])
            evidence.features = evidence.features[~_OF_THE_WORD[evidence.features["kind"]]]
            seeds = np.pad(seeds, ((0, len(others)), (0, 0)))
            seeds[len(open) :, -1] = seeds.sum() / max(len(others), 1)
            open, segments = np.pad(open, (0, len(others))), np.pad(segments, (0, len(others)))
        return evidence, seeds, open, segments

    def _finish(
        self,
        lesson: Lesson,
        seeded: Seeded,
        classifier: Ridge | DecisionList,
        fit: SeedFit,
        rules: list[Rule],
    ) -> Trained:
        probabilities = classifier.judge(seeded.evidence, self.space)[0]
        senses = summarise_senses(lesson, seeded, probabilities, self._quoter, self.space)
        order = sorted(range(len(senses)), key=lambda sense: -senses[sense].share)
        if isinstance(classifier, Ridge):
            examples = seeded.labels[: len(seeded.examples)].sum(axis=0)
            priors = examples + _AMPLE * probabilities.mean(axis=0) + 0.1
        else:
            priors = classifier.probabilities[-1]
        word = TaughtWord(
            word=lesson.word,
            id=int(word_id(lesson.word)[0]),
            aliases=lesson.aliases,
            names=[senses[sense].label for sense in order],
            priors=(priors / priors.sum())[order].tolist(),
            classifier="ridge" if isinstance(classifier, Ridge) else "list",
            uses=len(seeded.stored),
        )
        weights = BytesIO()
        np.savez(weights, order=np.array(order), **classifier._asdict(), **fit._asdict())
        senses = [senses[sense] for sense in order]
        trained = Trained(word, pack_senses(senses), pack_rules(rules), weights.getvalue())
        if self._periods and self._quoter:
            stored, places = probabilities[seeded.in_store][:, order], seeded.stored.places
            trained.changes = taught_changes(places, stored, self._periods, self._quoter)
        return trained


def _seed_other(design: Design, seeds: Floats, open: Mask) -> None:
    """The uses least like the one taught sense become the seeds of `other`, for a start."""
    rows = np.flatnonzero(open)
    nearness = yarowsky.cosines(design, seeds[:, :1])[rows, 0]
    farthest = rows[np.argsort(nearness)[: int(_OTHER_SHARE * len(rows))]]
    seeds[farthest, -1] = max(_OTHER_WORTH, seeds.sum()) / len(farthest)


def _rules(tests: Tests, labels: Floats, unlabelled: Floats, *, contrasted: bool) -> DecisionList:
    """With no use of `other` to go by, every test speaks for the sense and the default against."""
    if contrasted:
        return DecisionList.fit(tests, labels, unlabelled)
    unseen = [[0, 3 * labels.sum()]]
    return DecisionList.fit(tests, np.vstack([labels, unseen]), np.append(unlabelled, 0))


def _name(rules: DecisionList, tests: Tests, evidence: Evidence) -> list[str]:
    return evidence.names(tests.places[find(tests.ids, rules.ids[np.argsort(rules.ranks)])])


def _spell(rules: DecisionList, tests: list[str], lesson: Lesson) -> list[Rule]:
    ids = [str(SenseId.taught(lesson.word, name)) for name in lesson.senses]
    best = rules.probabilities.max(axis=1).astype(np.float64).clip(max=1 - 1e-7)
    senses, strengths = rules.probabilities.argmax(axis=1), np.log(best / (1 - best)).round(3)
    columns = [*tests, None], senses.tolist(), strengths.tolist(), [*rules.uses.tolist(), 0]
    return [Rule(test, ids[sense], *rest) for test, sense, *rest in zip(*columns, strict=True)]
