"""The senses of each contextual word, from its encoded uses."""

import numpy as np

from sensestream.core.arrays import Floats, Ints
from sensestream.core.messages import Neighbour
from sensestream.core.methods.grounded.clustering import membership
from sensestream.core.methods.grounded.continuity import PreviousTags
from sensestream.core.methods.grounded.induce import previous_tagger
from sensestream.core.methods.grounded.inputs import Inputs
from sensestream.core.methods.grounded.news import with_new_usages
from sensestream.core.methods.grounded.uses import WordUses
from sensestream.core.methods.grounded.word import Findings, summarise
from sensestream.core.model.encoded import EncoderArrays
from sensestream.core.model.induced import Induced, InductionJob
from .clustering import SHIFTS, Similarities, cluster, overcluster
from .naming import Substituter, relabel
from .settings import ContextualSettings
from .tables import Centres, ContextualArrays, joined


class SenseFinder:
    """Each word also gets a grounded classifier of the same senses, which gives its clues, says
    when it needs redoing, and passes its ids on if the method changes."""

    def __init__(
        self,
        inputs: Inputs,
        job: InductionJob,
        settings: ContextualSettings,
        *,
        space: EncoderArrays,
        earlier_space: EncoderArrays | None,
    ) -> None:
        self._inputs, self._settings = inputs, settings
        self._space, self._earlier_space = space, earlier_space
        self._earlier = ContextualArrays(earlier_space.arrays) if earlier_space else None
        self._tagger = previous_tagger(inputs, job)
        self._substituter = Substituter(space.checkpoint, inputs.vocabulary, job.language)
        self._related: dict[int, list[list[Neighbour]]] = {}
        self.findings: dict[int, Findings] = {}
        self.centres: dict[int, Centres] = {}

    def add(self, word: int, rows: Ints, vectors: Floats) -> None:
        """`vectors` are the encoder's, of these rows of the sample."""
        uses, substitutes = WordUses(word, self._inputs, rows), self._substituter.of(word, vectors)
        encoded = self._space.standardise(vectors)
        points = joined(encoded, uses.embedded.vectors)
        earlier, shift = self._previous_tags(uses, vectors), SHIFTS[self._settings.granularity]
        similarities = Similarities.of(joined(encoded, uses.sharp), substitutes.weights)
        fine = overcluster(similarities.whole)
        labels = cluster(fine, points, similarities, uses.hints, earlier=earlier, shift=shift)
        labels = with_new_usages(uses, points, labels, membership(fine) > 0, earlier)
        rng = np.random.default_rng([self._settings.seed, int(self._inputs.vocabulary.ids[word])])
        findings = summarise(uses, labels, earlier=earlier, rng=rng, points=points)
        members = membership(labels)[findings.order]
        self.findings[word], self.centres[word] = findings, Centres.of(members, points)
        self._related[word] = self._substituter.related(word, substitutes, members)

    def _previous_tags(self, uses: WordUses, vectors: Floats) -> PreviousTags | None:
        """Grounded senses pass on their ids, but do not bind."""
        tags, previous = (
            self._tagger and self._tagger.of(uses.word, uses.records),
            self._inputs.previous,
        )
        if not (tags and previous):
            return None
        centres = self._earlier and self._earlier.centres(int(previous.rows[uses.word]))
        if not (self._earlier_space and centres and len(centres.scales)):
            return tags._replace(binding=False)
        odds = centres.probabilities(joined(self._earlier_space.standardise(vectors), tags.vectors))
        return tags._replace(probabilities=odds, labels=odds.argmax(axis=1))

    def relabel(self, induced: Induced) -> None:
        for word, related in self._related.items():
            relabel(induced.words[word].senses, related)
