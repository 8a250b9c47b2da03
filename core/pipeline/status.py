"""What the store and the newest model hold."""

from sensestream.core.messages import ModelNotice, Status
from sensestream.core.model.encoded import contextual_words
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.repository import ModelRepository
from sensestream.core.settings import Home
from sensestream.core.store.layout import Totals
from sensestream.core.store.store import Store
from .remembering import remembered_settings


def status_of(home: Home) -> Status:
    """Either may be missing, but not both."""
    repository = ModelRepository(home)
    if not (numbers := repository.numbers()):
        Store.open(home.dir)  # says so, if it is missing too
        return status_with(home, None, [])
    notice = repository.manifest(numbers[-1]).notice
    if notice.method != "contextual":  # a remote model need not be fetched
        return status_with(home, notice, [])
    return status_with(home, notice, contextual_words(Inventory(repository.choose(notice.model))))


def status_with(home: Home, notice: ModelNotice | None, contextual: list[str]) -> Status:
    """Of the store, if there is one, and of this model."""
    totals = Store.open(home.dir).totals() if Store.exists(home.dir) else Totals()
    model, words, senses = (notice.model, notice.words, notice.senses) if notice else (None, 0, 0)
    remembered = remembered_settings(home)
    settings = remembered.shaping() | {"quote_meta": [*remembered.quote_meta]}
    counts = totals.documents, totals.tokens, totals.digest
    return Status(*counts, model, words, senses, settings, contextual)
