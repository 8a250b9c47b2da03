"""When the rebuild worker rebuilds: after each pause, and sooner while the store grows fast."""

from sensestream.core.store.layout import Totals
from .backlog import GROWTH, MATURE_TOKENS, Backlog

SETTLE = 5.0
"""Seconds for the rest of a burst to arrive."""
STALLED = 30.0
"""Seconds after which a backlog that does not move is no longer waited for."""


class Schedule:
    """Times are seconds on any one clock."""

    def __init__(self, pause: float) -> None:
        self._pause = pause
        self._built_tokens: int | None = None
        self._due: float | None = None
        self._early: float | None = None
        self._revision, self._changed = 0, 0.0

    def rebuilt(self, tokens: int, now: float) -> None:
        self._built_tokens, self._due, self._early = tokens, now + self._pause, None

    def is_outgrown(self, store: Totals) -> bool:
        """At the start nothing is known of the newest model, so any text calls for a rebuild."""
        if self._built_tokens is None:
            return store.numbered > 0
        return store.tokens > (1 + GROWTH) * self._built_tokens

    def is_due(self, store: Totals, backlog: Backlog | None, now: float) -> bool:
        """Ask every second or so."""
        if not store.numbered:
            return False
        if store.revision != self._revision:
            self._revision, self._changed = store.revision, now
        if self._due is None:
            self._due = now + self._pause
        if not self.is_outgrown(store) or self._is_premature(store, backlog, now):
            self._early = None
        elif self._early is None:
            self._early = now + SETTLE
        return now >= self._due or (self._early is not None and now >= self._early)

    def _is_premature(self, store: Totals, backlog: Backlog | None, now: float) -> bool:
        """A model of a backlog's start would only take the CPU from the rest of it."""
        if store.tokens >= max(MATURE_TOKENS, 2 * (self._built_tokens or 0)):
            return False
        return bool(backlog and backlog.floods(store.documents)) and now < self._changed + STALLED
