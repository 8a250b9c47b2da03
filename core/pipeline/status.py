"""What the store and the newest model hold."""

from sensestream.core.messages import ModelNotice, Status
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
    return status_with(home, repository.manifest(numbers[-1]).notice if numbers else None)


def status_with(home: Home, notice: ModelNotice | None) -> Status:
    """Of the store, if there is one, and of this model."""
    totals = Store.open(home.dir).totals() if Store.exists(home.dir) else Totals()
    model, words, senses = (notice.model, notice.words, notice.senses) if notice else (None, 0, 0)
    remembered = remembered_settings(home)
    settings = remembered.shaping() | {"quote_meta": [*remembered.quote_meta]}
    return Status(totals.documents, totals.tokens, totals.digest, model, words, senses, settings)
