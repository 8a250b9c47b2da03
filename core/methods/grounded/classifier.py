"""Tags uses with a grounded model."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ints, Mask, Packed, bounds_of
from sensestream.core.model.classifier import Verdicts, choose_clues
from sensestream.core.model.inventory import Inventory
from sensestream.core.text.features import Dependencies, dependency_features
from sensestream.core.text.passages import CLASS_BITS, Passages
from sensestream.core.text.targets import Targets
from .contexts import Stream, content_stream, contexts_of, slots_of
from .regression import WEIGHT_UNIT
from .tables import SenseTables
from .vectors import COLLOCATE_REACH, UseVectors

_USES_AT_ONCE = 40_000
"""Each takes some kilobytes while it is judged."""


class _Text(NamedTuple):
    passages: Passages
    stream: Stream
    lemmas: Ints
    """The stream as rows of the space."""
    dependencies: Dependencies


class _Seen(NamedTuple):
    """What surrounds some targets, for explaining their senses."""

    uses: UseVectors
    contexts: Array
    text: _Text
    fillers: Ints


class GroundedClassifier:
    def __init__(self, inventory: Inventory) -> None:
        self._tables = SenseTables.load(inventory.arrays)
        self._ids, self._sizes = inventory.stored.ids, inventory.sizes

    def classify(self, passages: Passages, targets: Targets, *, explain: bool) -> Verdicts:
        stream, wanted = content_stream(passages), passages.classes != 0
        wanted[targets.last] = True  # whatever the tagger took it for
        lemmas = self._tables.space.lemma_index.find(stream.lemmas)
        text = _Text(passages, stream, lemmas, dependency_features(passages, wanted=wanted))
        places = np.arange(len(targets.rows))
        parts = [
            self._classify(text, targets.among(part), explain=explain)
            for part in np.array_split(places, 1 + len(places) // _USES_AT_ONCE)
        ]
        return Verdicts(
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.informed for part in parts]),
            [clues for part in parts for clues in part.clues or ()] if explain else None,
        )

    def _classify(self, text: _Text, targets: Targets, *, explain: bool) -> Verdicts:
        passages, stream, lemmas, dependencies = text
        contexts = contexts_of(passages, stream, dependencies, targets.first, targets.last)
        own = self._tables.space.lemma_index.find(self._ids[targets.rows] & ~CLASS_BITS)
        uses = self._tables.embed(lemmas, contexts, targets.rows, own)
        # Function words alone hint at no sense: evidence is a known content word in the passage.
        known = np.append(0, np.cumsum(lemmas >= 0))
        left, right = contexts["left"], contexts["left"] + contexts["width"]
        informed = known[left] - known[left - contexts["before"]]
        informed += known[right + contexts["after"]] - known[right]
        verdicts = self._judge(passages, targets, uses, informed > 0)
        if not explain:
            return verdicts
        bounds = bounds_of(self._sizes[targets.rows])
        fillers = slots_of(passages, dependencies, targets.first, targets.last)[1]
        seen, clues = _Seen(uses, contexts, text, fillers), []
        for use, row in enumerate(targets.rows.tolist()):
            odds = verdicts.probabilities[bounds[use] : bounds[use + 1]]
            best, rival = np.argsort(-odds, kind="stable")[:2].tolist()
            pulls = self._pulls(row, (best, rival), seen, use)
            tokens = np.array([token for token in pulls if passages.classes[token]], np.int64)
            words = zip(passages.strings("lemma", tokens), tokens.tolist(), strict=True)
            own_lemma = passages.string("lemma", targets.last[use])
            clues.append(choose_clues((w, pulls[token]) for w, token in words if w != own_lemma))
        return verdicts._replace(clues=clues)

    def _judge(
        self, passages: Passages, targets: Targets, uses: UseVectors, informed: Mask
    ) -> Verdicts:
        return Verdicts(self._tables.probabilities(uses, targets.rows)[0], informed)

    def _pulls(self, row: int, pair: tuple[int, int], seen: _Seen, use: int) -> dict[int, float]:
        """About how far each nearby token speaks for the first sense against the second."""
        uses, contexts, (_, stream, lemmas, _), fillers = seen
        context, table, space = contexts[use], self._tables.of(row), self._tables.space
        winner, rival = Packed(table.dense, table.dense_scales).rows(np.array(pair))
        left, right = int(context["left"]), int(context["left"] + context["width"])
        before, after = (np.arange(COLLOCATE_REACH)[: context[s]] for s in ("before", "after"))
        places = np.append(left - 1 - before, right + after)
        weights = (np.append(before, after) + 1) ** -0.5 * (lemmas[places] >= 0)
        vectors = space.lemmas.rows(lemmas[places]) * weights[:, None]
        scale = space.balance[0] / max(float(np.linalg.norm(vectors.sum(axis=0))), 1e-9)
        dense = scale * vectors @ (winner - rival)
        pulls = dict(zip(stream.tokens[places].tolist(), dense.tolist(), strict=True))
        sparse = WEIGHT_UNIT * table.sparse.reshape(len(table.keys), len(table.senses))
        for at in range(uses.bounds[use], uses.bounds[use + 1]):
            place, weight = int(uses.places[at]), sparse[uses.collocates[at]]
            token = int(stream.tokens[place] if place >= 0 else fillers[use, -1 - place])
            if token >= 0:
                pull = uses.strengths[at] * (weight[pair[0]] - weight[pair[1]])
                pulls[token] = pulls.get(token, 0) + float(pull)
        return pulls
