"""What the server answers from: the newest model that loads, and the store if there is one."""

import copy
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Literal

import msgspec

from sensestream.core.errors import ModelError, UnknownWordError
from sensestream.core.export.ego import EgoNetwork, draw_ego_network
from sensestream.core.messages import Annotation, Context, Pos, Sense, Status
from sensestream.core.model.encoded import contextual_words
from sensestream.core.pipeline.status import status_with
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from sensestream.core.tagging.following import ModelFollower
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.tagging.tagger import Tagger
from sensestream.core.text.queries import FEW_USES
from sensestream.core.text.words import SenseId, Word
from sensestream.core.usage.notes import what_shares_measure, why_one
from sensestream.corpus import Corpus
from sensestream.model import Model
from .words import Entry, entry, most_ambiguous

MOST = 1000
"""Items in one answer."""
_FEWEST_NODES, _MOST_NODES = 20, 48


class WordPage(msgspec.Struct):
    """What the model knows of a word. With one sense or none, `note` says why."""

    word: str
    model: int
    count: int
    senses: list[Sense]
    network: EgoNetwork | None
    note: str | None
    stored: bool
    shares: str | None = None
    """With several senses: what their shares are shares of."""
    also: dict[str, int] = {}
    """Its other parts of speech, as they can be asked for, with their counts."""
    alike: list[Entry] = []
    """If it is hardly ever seen: the words that it may be a typo for."""
    chosen: str | None = None
    """If a sense was asked for: its id today. If it has none, `fate` says why."""
    fate: str | None = None
    lesson: Literal["taught", "named"] | None = None
    """What a user has done to its senses."""
    editable: bool = False


class Responder:
    """One model. A request keeps its responder to the end, whatever is published meanwhile."""

    def __init__(self, home: Home, tagger: Tagger) -> None:
        self.tagger, self.inventory = tagger, tagger.inventory
        # With a tagger of its own, so that a long concordance holds up no tagging.
        self.corpus = Corpus(home, Model(tagger.inventory, tagger.settings))

    @cached_property
    def ambiguous(self) -> list[int]:
        return list(islice(most_ambiguous(self.inventory), MOST))

    def tag(self, contexts: Sequence[Context], settings: TagSettings) -> list[Annotation]:
        """Call it from one thread only: all responders share a parser."""
        tagger = copy.copy(self.tagger)
        tagger.settings = settings
        return tagger.tag_many(contexts) if contexts else []

    def page(self, typed: str, pos: Pos | None) -> WordPage:
        """Of a word, or of a sense's word."""
        if not (id := SenseId.parse(typed)):
            return self._page(typed, pos)
        page = self._page(id.word, Word.parse(id.word).pos)
        today = self.inventory.new_ids.get(str(id), str(id))
        if any(sense.sense == today for sense in page.senses):
            page.chosen = today
            return page
        try:
            label = self.inventory.senses(today)[0].label
            page.fate = f"What was taught stands in place of {today} ({label})."
        except UnknownWordError as error:
            page.fate = str(error)
        return page

    def _page(self, word: str, pos: Pos | None) -> WordPage:
        """A word that the model lacks has a page too: the store may have its uses."""
        inventory, stored = self.inventory, Store.exists(self.corpus.home.dir)
        page = WordPage(word, inventory.notice.model, 0, [], None, None, stored)
        try:
            row = inventory.resolve(word, pos)
            page.word, page.count = inventory.name(row), int(inventory.counts[row])
            page.also = inventory.other_classes(page.word)
            page.senses = inventory.senses(word, pos)
        except UnknownWordError as error:
            page.note = str(error)
            alike = inventory.spelt_like(word) if page.count < FEW_USES else []
            page.alike = [entry(inventory, inventory.row(own)) for own in alike]
            return page
        if row in inventory.taught or row in inventory.renamed:
            page.lesson = "taught" if row in inventory.taught else "named"
        # In a small model, a long list of neighbours is most of the vocabulary.
        size = min(max(inventory.notice.words // 10, _FEWEST_NODES), _MOST_NODES)
        page.network = draw_ego_network(inventory, word, size=size, pos=pos)
        if len(page.senses) == 1 and page.senses[0].share == 1:
            page.note = why_one(inventory, page.word)
        else:
            page.shares = what_shares_measure(inventory, page.word)
        return page


class Service:
    """Follows new models just as the disambiguate worker does, and by the same code."""

    def __init__(self, home: Home, settings: TagSettings) -> None:
        self.home, self.settings = home, settings
        self._models = ModelFollower(home, settings)
        self._models.refresh()
        self._responder: Responder | None = None

    def refresh(self) -> None:
        self._models.refresh()

    def follow(self) -> None:
        while True:
            time.sleep(self._models.pause)
            with suppress(ModelError, OSError):  # logged, or told to whoever asks for the model
                self._models.refresh()
                self._models.follow_erasures()

    @property
    def responder(self) -> Responder:
        tagger, responder = self._models.tagger, self._responder
        if tagger is None:
            raise ModelError('There is no usable model yet. "sensestream rebuild" makes one.')
        if responder is None or responder.tagger is not tagger:
            responder = self._responder = Responder(self.home, tagger)
        return responder

    def status(self) -> Status:
        """Of the model in use, which is not the newest if that is damaged."""
        tagger = self._models.tagger
        if not tagger:
            return status_with(self.home, None, [])
        return status_with(self.home, tagger.inventory.notice, contextual_words(tagger.inventory))
