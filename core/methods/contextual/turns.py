"""Which words are contextual, and with which encoder."""

import numpy as np

from sensestream.core.arrays import Floats, Ints, Mask, commonest
from sensestream.core.encoding.checkpoints import default_encoder, find_checkpoint
from sensestream.core.methods.grounded.inputs import Extras, Inputs
from sensestream.core.model.encoded import EncoderArrays
from sensestream.core.model.induced import STRATA, InductionJob
from sensestream.core.store.encodings import Encodings
from sensestream.core.store.vocabulary import Vocabulary
from .drift import drifting
from .planning import Plan
from .settings import ContextualSettings
from .tables import ContextualArrays
from .watching import read_watched, rows_of

_NEXT_WORDS = 10_000
"""So many words that await their turn are looked at in one rebuild."""
_LISTED = 10


class Turns:
    """The watched words come first, then those that were contextual, then the changing ones and
    the commonest."""

    def __init__(self, job: InductionJob, settings: ContextualSettings) -> None:
        self._job, self._settings = job, settings
        self.previous_model = job.previous.notice.model if job.previous else 0
        earlier = EncoderArrays.find(job.previous.arrays) if job.previous else None
        recorded = ContextualArrays(earlier.arrays).watched if earlier else None
        self.watched = read_watched(settings.watch, recorded)
        pinned = earlier.checkpoint if earlier else None
        name = settings.encoder or (pinned.name if pinned and job.same_settings else None)
        self.checkpoint = find_checkpoint(name or default_encoder(job.language), pinned)
        self.earlier = earlier if pinned == self.checkpoint else None
        """What the previous model records, if it had the same encoder."""
        self.changes_encoder = bool(pinned and not self.earlier)

    def _watched_rows(self, vocabulary: Vocabulary) -> Ints:
        rows = rows_of(self.watched, vocabulary, self._job.language, self._settings.min_uses)
        return np.array(rows, np.int64)

    def were_contextual(self, vocabulary: Vocabulary) -> Mask:
        return np.isin(vocabulary.ids, self.earlier.words if self.earlier else [])

    def extras(self, vocabulary: Vocabulary) -> Extras:
        watched = np.isin(np.arange(len(vocabulary)), self._watched_rows(vocabulary))
        waiting = ~self.were_contextual(vocabulary)
        drawn = watched & waiting
        if self._settings.budget_seconds:
            wanted = waiting & np.isin(vocabulary.classes, self._settings.classes)
            drawn[commonest(_usefulness(vocabulary) * wanted, _NEXT_WORDS)] = True
        return Extras(eligible=watched, drawn=drawn & waiting)

    def choose(self, inputs: Inputs, encodings: Encodings) -> tuple[dict[int, Ints], int]:
        """The rows of the sample by word, and how many pieces they cost."""
        vocabulary, settings = inputs.vocabulary, self._settings
        ample, were = inputs.ample(settings.min_uses), self.were_contextual(vocabulary)
        rows = self._watched_rows(vocabulary)
        self._warn_of(np.flatnonzero(~np.append(ample | inputs.kept, False)[rows]))
        watched = np.isin(np.arange(len(vocabulary)), rows)
        in_line = np.argsort(-_usefulness(vocabulary, inputs), kind="stable")
        in_line = in_line[(ample & ~(were & inputs.kept))[in_line]]
        first, again = in_line[watched[in_line]], in_line[(were & ~watched)[in_line]]
        waiting = in_line[~(were | watched)[in_line]][: _NEXT_WORDS * bool(settings.budget_seconds)]
        waiting = waiting[np.argsort(~drifting(inputs, waiting), kind="stable")]
        budget = settings.budget_seconds * self.checkpoint.shape().tokens_a_second
        paid = encodings.places_before(self.previous_model)
        plan = Plan(inputs.sample, np.concatenate([first, again, waiting]), paid, budget)
        for word in first.tolist():
            plan.pay(word)
        for word in again.tolist():
            plan.renew(word, settings.min_uses)
        for word in waiting.tolist():
            if plan.budget > 0:
                plan.pay(word)
        plan.spend_rest()
        return plan.uses(), round(budget - plan.budget)

    def _warn_of(self, rare: Ints) -> None:
        if len(rare):
            names = ", ".join(self.watched[place] for place in rare[:_LISTED].tolist())
            more = f" and {len(rare) - _LISTED:,} more" * (len(rare) > _LISTED)
            self._job.progress.warn(f"Watched, but used too seldom to have senses: {names}{more}.")


def _usefulness(vocabulary: Vocabulary, inputs: Inputs | None = None) -> Floats:
    """How many tags a word's turn may improve. A phrase or a name seldom has two meanings."""
    usefulness = vocabulary.counts.astype(np.float64) * np.where(vocabulary.is_phrase, 0.2, 1.0)
    if inputs:
        names = np.diff(
            np.append(0, np.cumsum(inputs.sample.uses["name"]))[inputs.sample.bounds[::STRATA]]
        )
        usefulness *= 1 - 0.8 * names / np.maximum(inputs.sample.sizes(), 1)
    return usefulness
