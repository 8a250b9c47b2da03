"""The events that rebuilds have raised."""

from collections.abc import Collection
from typing import NamedTuple

from sensestream.core.messages import OF_WORDS, EventKind, SenseEvent
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.ledger import FILE, Ledger
from sensestream.core.settings import Home
from sensestream.core.store.versions import to_ms
from sensestream.core.text.words import SenseId, Word
from .time_ranges import TimeRange


class Selection(NamedTuple):
    """Which events are wanted. What is left empty does not narrow them."""

    words: Collection[str] = ()
    """Words or sense ids, as they were typed."""
    kinds: Collection[EventKind] = ()
    raised: TimeRange = TimeRange()
    began: TimeRange = TimeRange()
    """By the documents' dates, which only news has."""
    with_phrases: bool = False
    """Whether a word stands for the phrases that hold it too."""


def read_events(home: Home, inventory: Inventory, wanted: Selection) -> list[SenseEvent]:
    """Oldest first. For a sense id: the events of that sense, or that lead to it."""
    if not (home.dir / FILE).exists():
        return []
    ids = {typed: SenseId.parse(typed) for typed in wanted.words}
    words = {str(inventory.look_up(own) or Word.parse(own)) for own, id in ids.items() if not id}
    senses = {former for id in ids.values() if id for former in _known_as(inventory, id)}
    names = words | {id.word for id in ids.values() if id}
    with Ledger(home) as ledger:
        only = next(iter(names)) if len(names) == 1 and not wanted.with_phrases else None
        events = ledger.events(*wanted.kinds, word=only).values()

    def is_wanted(event: SenseEvent) -> bool:
        parts = event.word.replace("-", " ").split() if wanted.with_phrases else ()
        about = not words.isdisjoint([event.word, *parts])
        if event.event not in OF_WORDS:
            about |= not senses.isdisjoint([event.sense, *(event.into or ())])
        took_off = event.began or event.since
        dated = wanted.began == TimeRange() or bool(
            took_off and wanted.began.holds(to_ms(took_off))
        )
        return (about or not ids) and dated and wanted.raised.holds(to_ms(event.time))

    return list(filter(is_wanted, events))


def _known_as(inventory: Inventory, id: SenseId) -> list[str]:
    """A renamed sense has the events of the induced ones behind it."""
    renamed = inventory.renamed.get(inventory.row(id.word))
    behind = renamed.shown_as.items() if renamed else ()
    return [str(id), *(induced for induced, shown in behind if shown == str(id))]


def strongest(events: list[SenseEvent], top: int | None) -> list[SenseEvent]:
    """News by its score; then what has none, newest first."""
    return sorted(events, key=lambda event: event.score or 0)[::-1][:top]
