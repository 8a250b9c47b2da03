"""What the store and the newest model hold."""

from sensestream.core.messages import Status
from sensestream.core.model.shelf import Shelf
from sensestream.core.settings import Home
from sensestream.core.store.layout import Totals
from sensestream.core.store.store import Store


def status_of(home: Home) -> Status:
    """Either may be missing, but not both."""
    shelf = Shelf(home)
    numbers = shelf.numbers()
    totals = Totals() if numbers and not Store.exists(home.dir) else Store.open(home.dir).totals()
    status = Status(totals.documents, totals.tokens, totals.digest, None, 0, 0)
    if numbers:
        notice = shelf.manifest(numbers[-1]).notice
        status.model, status.words, status.senses = notice.model, notice.words, notice.senses
    return status
