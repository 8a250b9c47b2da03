"""The sense events that rebuilds have raised."""

from sensestream.core.messages import SenseEvent
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.ledger import FILE, Ledger
from sensestream.core.settings import Home
from sensestream.core.store.versions import to_ms
from sensestream.core.text.words import SenseId, Word
from .time_ranges import Moment, TimeRange


def read_events(
    home: Home, inventory: Inventory, since: Moment, word: str | None
) -> list[SenseEvent]:
    """Oldest first. `word` may be a sense id: then, the events of that sense or that lead to it."""
    start = TimeRange.between(since, None).start
    name = sense = None
    if word is not None:
        id = SenseId.parse(word)
        name, sense = (
            (id.word, str(id)) if id else (str(inventory.look_up(word) or Word.parse(word)), None)
        )
    if not (home.dir / FILE).exists():
        return []
    with Ledger(home) as ledger:
        events = ledger.events(word=name).values()
    own = (event for event in events if sense in (None, event.sense, *(event.into or ())))
    return [event for event in own if to_ms(event.time) >= start]
