"""Tags taught words by their own classifiers, and leaves the rest to the model's method."""

from functools import cache
from io import BytesIO

import numpy as np

from sensestream.core.arrays import Ints, bounds_of, runs
from sensestream.core.encoding.settings import Device
from sensestream.core.model.classifier import Classifier, Verdicts
from sensestream.core.model.inventory import Inventory
from sensestream.core.text.passages import Passages
from sensestream.core.text.targets import Targets
from .decision_list import DecisionList
from .features import evidence_at
from .fit import SeedFit, temper
from .ridge import Ridge
from .spaces import Spaces


class TaughtClassifier:
    def __init__(self, inventory: Inventory, induced: Classifier | None, device: Device) -> None:
        self._inventory, self._induced = inventory, induced
        self._spaces = Spaces.of(inventory.arrays, device)
        self._load = cache(self._read)

    def classify(self, passages: Passages, targets: Targets, *, explain: bool) -> Verdicts:
        bounds = bounds_of(self._inventory.sizes[targets.rows])
        clues: list[list[str]] | None = [[] for _ in targets.rows] if explain else None
        verdicts = Verdicts(np.zeros(bounds[-1]), np.zeros(len(targets.rows), np.bool_), clues)
        taught = np.isin(targets.rows, list(self._inventory.taught))
        for own, fill in ((taught, self._fill_taught), (~taught, self._fill_induced)):
            if len(at := np.flatnonzero(own)):
                fill(passages, targets.among(at), at, bounds, verdicts)
        return verdicts

    def _fill_taught(
        self, passages: Passages, targets: Targets, at: Ints, bounds: Ints, verdicts: Verdicts
    ) -> None:
        own, spelt = self._inventory.ids[targets.rows], verdicts.clues is not None
        evidence = evidence_at(
            passages, targets.first, targets.last, own, self._spaces, spelt=spelt
        )
        space = self._spaces.grounded
        for row in np.unique(targets.rows).tolist():
            classifier, fit, order = self._load(row)
            shown, places = evidence.only(targets.rows == row), at[targets.rows == row]
            probabilities, verdicts.informed[places] = classifier.judge(shown, space)
            if fit:
                probabilities = temper(probabilities, fit.trust(shown))
            cells = bounds[places, None] + np.arange(len(order))
            verdicts.probabilities[cells] = probabilities[:, order]
            if spelt:
                _put(verdicts, places, classifier.explain(shown, probabilities, space))

    def _fill_induced(
        self, passages: Passages, targets: Targets, at: Ints, bounds: Ints, verdicts: Verdicts
    ) -> None:
        """Merged senses add their probabilities."""
        assert self._induced is not None
        found = self._induced.classify(passages, targets, explain=verdicts.clues is not None)
        own = bounds_of(self._inventory.induced.sizes[targets.rows])
        senses = runs(np.zeros_like(own[1:]), np.diff(own))
        for row, entry in self._inventory.renamed.items():
            starts = own[:-1][targets.rows == row, None]
            for shown, members in enumerate(entry.members.values()):
                senses[starts + members] = shown
        cells = np.repeat(bounds[at], np.diff(own)) + senses
        np.add.at(verdicts.probabilities, cells, found.probabilities)
        verdicts.informed[at] = found.informed
        _put(verdicts, at, found.clues or [])

    def _read(self, row: int) -> tuple[Ridge | DecisionList, SeedFit | None, Ints]:
        """A word's classifier, and which of its columns is each of the inventory's senses."""
        entry = self._inventory.taught[row]
        kind = Ridge if entry.taught.classifier == "ridge" else DecisionList
        with np.load(BytesIO(entry.weights())) as arrays:
            has_fit = set(SeedFit._fields) <= set(arrays)  # models of 0.1.0 have none
            fit = SeedFit(*(arrays[name] for name in SeedFit._fields)) if has_fit else None
            return kind(*(arrays[name] for name in kind._fields)), fit, arrays["order"]


def _put(verdicts: Verdicts, places: Ints, clues: list[list[str]]) -> None:
    if verdicts.clues is not None:
        for place, own in zip(places.tolist(), clues, strict=False):
            verdicts.clues[place] = own
