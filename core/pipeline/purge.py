"""Takes the traces of erased documents out of lessons, events, models and the store's file."""

from collections.abc import Sequence

import xxhash

from sensestream.core.errors import DamagedModelError
from sensestream.core.messages import SenseEvent
from sensestream.core.model.files import Draft, Parts
from sensestream.core.model.ledger import Ledger
from sensestream.core.model.redaction import Redactor
from sensestream.core.progress import SILENT, Progress
from sensestream.core.settings import Home
from sensestream.core.store import scrubbing
from sensestream.core.store.encodings import drop_removed
from sensestream.core.store.layout import ERASURES
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.store import Store
from sensestream.core.teaching.lessons import Lesson

_LEDGER, _MODELS = "ledger redacted", "models redacted"
"""Counters that hold a hash of the state of the store that each was last checked against."""


class Purge:
    """The steps that go with every publish. Each does nothing unless a document has left the
    store or `quote_meta` has changed. Make it before reading what the new model is made from."""

    def __init__(
        self, home: Home, ledger: Ledger, quote_meta: Sequence[str], progress: Progress = SILENT
    ) -> None:
        self._home, self._fields, self._progress = home, tuple(quote_meta), progress
        self._store = Store.open(home.dir) if Store.exists(home.dir) else None
        self._models_at_start = ledger.counter(_MODELS)

    def ledger(self, ledger: Ledger) -> None:
        """Record the erasures, and take them out of lessons and events."""
        if not self._store:
            return
        if self._store.totals().erasures is None:
            with self._store.write():
                pass  # a writer notes the erasures of a store that has no notes yet
        with self._store.read() as snapshot:
            if (state := self._state(snapshot)) == ledger.counter(_LEDGER):
                return
            redact = Redactor(snapshot, self._fields).event
            ledger.amend(
                erasures=dict(snapshot.notes(ERASURES)),
                lessons=self._lessons(ledger, snapshot),
                events={number: e for number, e in ledger.events().items() if redact(e)},
            )
            ledger.set_counter(_LEDGER, state)

    def models(
        self, ledger: Ledger, new: Draft | None = None, events: Sequence[SenseEvent] = ()
    ) -> Parts:
        """Redact the published models, and the `events` of a `new` one. Returns its parts."""
        parts = new.parts() if new else {}
        if not self._store:
            return parts
        with self._store.read() as snapshot:
            state = self._state(snapshot, self._home.models_url)
            redactor = Redactor(snapshot, self._fields)
            if new and state != self._models_at_start:
                parts = {**parts, **redactor.model(new, new.manifest.provenance)}
                for event in events:
                    redactor.event(event)
            if state != ledger.counter(_MODELS):
                repository = ledger.repository
                for number in repository.numbers():
                    try:
                        repository.redact(number, redactor.model)
                    except DamagedModelError:
                        if snapshot.totals.erasures:  # there is no telling what it quotes
                            repository.remove(number)
                repository.remove_leftovers()
                ledger.set_counter(_MODELS, state)
        return parts

    def store(self) -> None:
        """Call it with no snapshot open, and without the ledger."""
        if not self._store:
            return
        with self._store.read() as snapshot:
            drop_removed(snapshot)
        if not scrubbing.is_due(self._store):
            return
        with Ledger(self._home) as ledger, self._store.read() as snapshot:
            erasures = dict(snapshot.notes(ERASURES))
            ledger.amend(erasures=erasures)
        if not scrubbing.scrub(self._store, erasures):
            self._progress.warn(
                "Another command is still reading the store, so removed text stays in its file "
                "until the next rebuild."
            )

    def _state(self, snapshot: Snapshot, *more: str) -> int:
        totals = snapshot.totals
        state = totals.origin, totals.removed, totals.erasures, self._fields
        return xxhash.xxh3_64_intdigest(repr((*state, *more)).encode()) >> 1

    def _lessons(self, ledger: Ledger, snapshot: Snapshot) -> dict[str, bytes | None]:
        """Those that lose examples; None for one that has nothing left to teach."""
        changed: dict[str, bytes | None] = {}
        for word, packed in ledger.lessons().items():
            lesson = Lesson.unpack(packed)
            if lost := lesson.drop_examples(snapshot.has_erased):
                changed[word] = lesson.pack() if lesson.seeds else None
                fate = "loses" if lesson.seeds else "is withdrawn, having lost"
                self._progress.warn(
                    f'The lesson on "{word}" {fate} {lost:,} examples from erased documents.'
                )
        return changed
