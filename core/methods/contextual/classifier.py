"""Tags contextual words with the encoder, and the others as `grounded` does."""

import numpy as np

from sensestream.core.arrays import Mask, bounds_of
from sensestream.core.encoding.settings import Device
from sensestream.core.encoding.windows import has_company
from sensestream.core.methods.grounded.classifier import GroundedClassifier
from sensestream.core.methods.grounded.vectors import UseVectors
from sensestream.core.model.classifier import Verdicts
from sensestream.core.model.encoded import EncoderArrays
from sensestream.core.model.inventory import Inventory
from sensestream.core.text.passages import Passages
from sensestream.core.text.targets import Targets
from .tables import ContextualArrays, joined


class ContextualClassifier(GroundedClassifier):
    """Clues come from the grounded classifier, which has learnt the same senses."""

    def __init__(self, inventory: Inventory, device: Device) -> None:
        super().__init__(inventory)
        self._stored, self._device = ContextualArrays(inventory.arrays), device
        self._space = EncoderArrays(inventory.arrays)
        self._is_contextual = np.diff(self._stored.bounds) > 0

    def _judge(
        self, passages: Passages, targets: Targets, uses: UseVectors, informed: Mask
    ) -> Verdicts:
        verdicts = super()._judge(passages, targets, uses, informed)
        starts = bounds_of(self._sizes[targets.rows])
        own = np.flatnonzero(self._is_contextual[targets.rows])
        if len(own):
            encoded = self._space.encode(passages, targets.last[own], self._device)
            points, rows = joined(encoded, uses.vectors[own]), targets.rows[own]
            for row in np.unique(rows).tolist():
                odds = self._stored.centres(row).probabilities(points[rows == row])
                cells = starts[own[rows == row], None] + np.arange(odds.shape[1])
                verdicts.probabilities[cells] = odds
            informed[own] |= has_company(passages, targets.first[own], targets.last[own])
        return verdicts
