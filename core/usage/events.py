"""The events that rebuilds have raised."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple, Self, get_args

from msgspec.structs import replace

from sensestream.core.errors import UnknownWordError, UsageError
from sensestream.core.messages import OF_WORDS, EventKind, SenseEvent
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.ledger import FILE, Ledger
from sensestream.core.settings import Home
from sensestream.core.store.versions import to_ms
from sensestream.core.text.words import SenseId, Word
from .messages import took_off
from .time_ranges import Moment, TimeRange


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

    @classmethod
    def parse(
        cls,
        words: Collection[str],
        kinds: Collection[EventKind],
        since: Moment,
        began: str | None,
        *,
        with_phrases: bool = False,
    ) -> Self:
        """From what a user typed."""
        if unknown := set(kinds) - set(get_args(EventKind)):
            raise UsageError(
                f'--kind is "{min(unknown)}"; choose among {", ".join(get_args(EventKind))}.'
            )
        dates = TimeRange.parse(began, "--began") if began else TimeRange()
        typed = list(filter(None, words))
        return cls(typed, kinds, TimeRange.between(since, None), dates, with_phrases)


def read_events(home: Home, inventory: Inventory, wanted: Selection) -> list[SenseEvent]:
    """Oldest first. For a sense id: the events of that sense, or that lead to it."""
    if not (home.dir / FILE).exists():
        return []
    ids = {typed: SenseId.parse(typed) for typed in wanted.words}
    words = {str(inventory.look_up(own) or Word.parse(own)) for own, id in ids.items() if not id}
    senses = {own for id in ids.values() if id for own in _known_as(inventory, str(id))}
    names = words | {id.word for id in ids.values() if id}
    with Ledger(home) as ledger:
        only = next(iter(names)) if len(names) == 1 and not wanted.with_phrases else None
        events = ledger.events(*wanted.kinds, word=only).values()

    def is_wanted(event: SenseEvent) -> bool:
        parts = event.word.replace("-", " ").split() if wanted.with_phrases else ()
        about = not words.isdisjoint([event.word, *parts])
        if event.event not in OF_WORDS:
            about |= not senses.isdisjoint([event.sense, *(event.into or ())])
        began = took_off(event)
        dated = wanted.began == TimeRange() or bool(began and wanted.began.holds(to_ms(began)))
        return (about or not ids) and dated and wanted.raised.holds(to_ms(event.time))

    return list(filter(is_wanted, events))


def _known_as(inventory: Inventory, id: str) -> list[str]:
    """A renamed sense has the events of all the ids that it has had."""
    today = inventory.new_ids.get(id, id)
    return [today, *(old for old, new in inventory.new_ids.items() if new == today)]


def require_known(inventory: Inventory, typed: str) -> None:
    """Tells a mistyped word or sense from one that merely has no events."""
    if not (id := SenseId.parse(typed)):
        inventory.resolve(typed)
    elif str(id) not in inventory.stored.retired:
        inventory.senses(typed)


def with_new_ids(event: SenseEvent, inventory: Inventory) -> SenseEvent:
    """Under the names that users have given since. A sense that was retired keeps its own."""
    new = inventory.new_ids
    into = event.into and list(dict.fromkeys(new.get(id, id) for id in event.into))
    retired = event.into and event.sense not in event.into
    return replace(
        event, sense=event.sense if retired else new.get(event.sense, event.sense), into=into
    )


def labels_of_heirs(events: list[SenseEvent], inventory: Inventory) -> dict[str, str]:
    """By id. An heir may itself have been retired since."""
    labels = {}
    for id in (id for event in events for id in event.into or ()):
        if retired := inventory.stored.retired.get(id):
            labels[id] = retired.label
        with suppress(UnknownWordError):
            labels[id] = inventory.senses(id)[0].label
    return labels


def strongest(events: list[SenseEvent], top: int | None) -> list[SenseEvent]:
    """News by its score; then what has none, newest first."""
    return sorted(events, key=lambda event: event.score or 0)[::-1][:top]
