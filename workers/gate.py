"""Keeps contexts on their topic while the model is not fit to answer them."""

import threading
import time

from sensestream.core.logs import log
from sensestream.core.model.format import Provenance
from sensestream.core.tagging.following import ModelFollower
from sensestream.core.tagging.tagger import Tagger
from sensestream.workers.kafka.cluster import Cluster
from sensestream.workers.runtime.process import Runtime, Stopped
from .backlog import MATURE_TOKENS, Backlog, BacklogGauge

UNLEARNT = 0.25
"""Answers wait while the unlearnt documents are more than this share of the model's."""
PATIENCE = 120.0
"""Seconds to wait for learning that does not move. A model that is not mature takes less."""
LONGEST_WAIT = 600.0
_LOOK_EVERY = 1.0
_BURST = 25
"""Contexts between two looks that may be the start of a flood."""


class Wait:
    """Whether to wait for learning to catch up. Times are seconds on any one clock."""

    def __init__(self) -> None:
        self._since: float | None = None
        self._moved = 0.0
        self._position: object = None

    @property
    def behind(self) -> bool:
        return self._since is not None

    def goes_on(self, backlog: Backlog | None, documents: int, now: float) -> bool:
        """`documents` are those of the model in use."""
        if backlog is None or backlog.uncounted + backlog.unmodelled <= UNLEARNT * documents:
            self._since = None
            return False
        # Once little is left to count, only a rebuild is progress: a steady stream is none.
        counting = backlog.floods(documents + backlog.unmodelled)
        position = backlog.modelled_to, backlog.counted_to if counting else None
        if self._since is None:
            self._since = self._moved = now
        if position != self._position:
            self._position, self._moved = position, now
        return now < min(self._moved + PATIENCE, self._since + LONGEST_WAIT)


class Gate:
    """Shut while there is no model, one with no senses, or one of a small part of the text."""

    def __init__(self, runtime: Runtime, cluster: Cluster, models: ModelFollower) -> None:
        self._runtime, self._models = runtime, models
        self._gauge, self._wait = BacklogGauge(cluster), Wait()
        self._backlog: Backlog | None = None
        self._looking = threading.Lock()
        self._reason: str | None = None
        self._admitted, self._burst = 0, _BURST
        self._kafka_tells = True

    def start(self) -> None:
        """Return when contexts can be answered, and go on looking in the background."""
        self._look()
        self._runtime.background(self._look_for_ever)
        while self._reason:
            self._runtime.idle(0.1)

    def admit(self, contexts: int) -> Tagger:
        """The model for a batch of so many contexts, once one is fit for them."""
        self._admitted += contexts
        if self._admitted >= self._burst and self._kafka_tells and self._young_provenance():
            self._burst = 4 * self._admitted
            self._look()  # thousands could be answered before the next regular look
        while True:
            # The reason first: once it has gone, the model that it waited for is in place.
            reason, tagger = self._reason, self._models.tagger
            if tagger and tagger.inventory.notice.senses and not reason:
                return tagger
            if self._runtime.stopping or self._runtime.failure:
                raise Stopped  # never the failure itself, which would be blamed on the contexts
            time.sleep(0.1)

    def _look_for_ever(self) -> None:
        while True:
            time.sleep(_LOOK_EVERY)
            self._look()
            self._admitted, self._burst = 0, _BURST
            if self._reason:
                self._runtime.health.beat()

    def _young_provenance(self) -> Provenance | None:
        """That of the model in use, if a better one may be worth waiting for."""
        tagger = self._models.tagger
        if tagger is None or self._runtime.config.tag.model is not None:
            return None
        provenance = tagger.inventory.provenance
        return provenance if provenance.tokens < MATURE_TOKENS else None

    def _look(self) -> None:
        with self._looking:
            if self._young_provenance():
                backlog = self._gauge.read()
                self._backlog, self._kafka_tells = backlog or self._backlog, backlog is not None
            reason = self._why_wait()
            if self._reason and not reason:
                self._models.refresh()  # Kafka can tell of a new model before we have loaded it
                reason = self._why_wait()
            self._report(reason)
            self._reason = reason

    def _why_wait(self) -> str | None:
        tagger, provenance = self._models.tagger, self._young_provenance()
        if tagger is None:
            return "waiting for a model"
        if not tagger.inventory.notice.senses:
            return f"waiting for a model with senses: model {tagger.number} has too little text"
        backlog, documents = (self._backlog, provenance.documents) if provenance else (None, 0)
        if self._wait.goes_on(backlog, documents, time.monotonic()):
            return (
                f"waiting for a model of the backlog: model {tagger.number} knows only "
                f"{documents:,} documents"
            )
        return None

    def _report(self, reason: str | None) -> None:
        health = self._runtime.health
        if reason or (self._reason and health.waiting == self._reason):
            health.waiting = reason
        if reason == self._reason:
            return
        if self._models.tagger is None:
            place = self._runtime.config.home.models_url.rpartition("@")[2]
            log.info(f"Waiting for a model in {place}.")
        elif reason:
            log.info(f"Contexts are {reason}.")
        elif self._wait.behind:
            log.warning(
                "Learning has not caught up, so tagging goes on with the model that there is. "
                "See that the parse, count and rebuild workers are running."
            )
        else:
            log.info("Contexts wait no longer.")
