"""Follows the published models, for a process that tags for a long time."""

import threading
import time
from collections.abc import Callable

from sensestream.core.errors import ModelError, UsageError
from sensestream.core.logs import error_text, log, log_fields
from sensestream.core.messages import Context, ModelNotice
from sensestream.core.model.encoded import EncoderArrays
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.repository import ModelRepository
from sensestream.core.settings import Home
from .settings import TagSettings
from .tagger import Tagger

LOOK_EVERY, LOOK_AT_URL_EVERY = 1.0, 10.0
"""Object stores charge for each listing."""
LONGEST_PAUSE = 60.0
"""A refused model may be only half copied, so it is tried again, ever more rarely."""


class ModelFollower:
    """Loads each new model beside the one in use, and then puts it in that one's place."""

    def __init__(
        self,
        home: Home,
        settings: TagSettings,
        *,
        on_load: Callable[[ModelNotice], None] = lambda notice: None,
        on_refusal: Callable[[], None] = lambda: None,
    ) -> None:
        self.tagger: Tagger | None = None
        """That of the model in use. Another thread may replace it at any time."""
        self._repository, self._settings = ModelRepository(home), settings
        self._on_load, self._on_refusal = on_load, on_refusal
        self._refused_at: dict[int, float] = {}
        self._retry_at: dict[int, float] = {}
        self._listing_failed = False
        self._refreshing = threading.Lock()
        self.pause = LOOK_AT_URL_EVERY if "://" in home.models_url else LOOK_EVERY

    def refresh(self) -> None:
        """Any thread may call this, to be sure of the newest model when it returns."""
        with self._refreshing:
            self._refresh()

    def follow_erasures(self) -> None:
        """For a process that shows quotes: load the model again if it has lost some. One that
        was pruned can lose none, and so is given up."""
        with self._refreshing:
            if (tagger := self.tagger) is None or not (numbers := self._repository.numbers()):
                return
            if tagger.number not in numbers:
                self.tagger = None
                log.error(f"Model {tagger.number} was pruned, and is no longer served.")
            elif self._repository.manifest(tagger.number) != tagger.inventory.arrays.manifest:
                self._load(tagger.number)

    def _refresh(self) -> None:
        pinned = self._settings.model
        if pinned is not None:
            if self.tagger:
                self._published()  # which drops cached copies that may quote erased documents
                return
            self._load(pinned)
            return
        for number in reversed(self._published()):
            if self.tagger and number <= self.tagger.number:
                return
            if time.monotonic() >= self._retry_at.get(number, 0):
                try:
                    self._load(number)
                except Exception as error:
                    if self.tagger is None and isinstance(error, UsageError):
                        raise
                    self._refuse(number, error)

    def _published(self) -> list[int]:
        try:
            numbers = self._repository.numbers()
        except (ModelError, OSError) as error:
            if self.tagger is None:
                raise
            if not self._listing_failed:
                log.warning(f"Cannot look for new models. {error_text(error)}")
            self._listing_failed = True
            return []
        self._listing_failed = False
        return numbers

    def _load(self, number: int) -> None:
        inventory = Inventory(self._repository.open(number, verify=True))
        if encoder := EncoderArrays.find(inventory.arrays):
            encoder.make_ready(self._settings.device)
        parser = self.tagger.parser if self.tagger else None
        tagger = Tagger(inventory, self._settings, parser)
        if parser is None:  # compile now, not while the first context waits
            tagger.tag_many([Context("The people of the city drink water from the river.")])
        self.tagger = tagger
        self._on_load(inventory.notice)
        useful = inventory.notice.senses
        news = f"Tagging with model {number}." if useful else f"Model {number} has no senses."
        log.info(news, extra=log_fields(model=number))

    def _refuse(self, number: int, error: Exception) -> None:
        now = time.monotonic()
        if number not in self._refused_at:
            self._refused_at[number] = now
            self._on_refusal()
            log.error(
                f"Refused model {number}. {error_text(error)}", extra=log_fields(model=number)
            )
        self._retry_at[number] = now + min(now - self._refused_at[number], LONGEST_PAUSE)
