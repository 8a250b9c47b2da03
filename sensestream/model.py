"""A published model, from Python."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

from sensestream.core.batching import batched
from sensestream.core.messages import Annotation, Context, Neighbour, Pos, Sense, Span
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.repository import ModelRepository
from sensestream.core.process import usable_cores
from sensestream.core.settings import DEFAULT_DIR, Home, Location
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.text.words import SenseId
from sensestream.core.usage.messages import Fate

if TYPE_CHECKING:
    from sensestream.core.arrays import Floats, Ints
    from sensestream.core.tagging.tagger import Tagger
    from sensestream.core.text.passages import Passages
    from sensestream.core.text.targets import Targets

_BATCH_CHARACTERS, _LEAST_SIZE = 200_000, 100


class Model:
    """One immutable model. It opens in milliseconds; spaCy loads at the first `tag`."""

    def __init__(self, inventory: Inventory, settings: TagSettings | None = None) -> None:
        self.inventory, self.settings = inventory, settings or TagSettings()
        self._tagging = threading.Lock()

    @classmethod
    def open(cls, dir: Location | Home = DEFAULT_DIR, settings: TagSettings | None = None) -> Self:
        """The newest model in `dir`, or the one that `settings.model` names."""
        files = ModelRepository(Home.of(dir)).choose(settings.model if settings else None)
        return cls(Inventory(files), settings)

    @property
    def number(self) -> int:
        return self.inventory.notice.model

    @cached_property
    def tagger(self) -> "Tagger":
        from sensestream.core.tagging.tagger import Tagger

        return Tagger(self.inventory, self.settings)

    def senses(self, word: str, *, pos: Pos | None = None) -> list[Sense]:
        """A word's senses, commonest first. UnknownWordError says why it has none."""
        return self.inventory.senses(word, pos)

    def fate(self, sense: str) -> Fate | None:
        """What became of a sense id. None unless it has been retired."""
        id = SenseId.parse(sense)
        if not id or not (retired := self.inventory.stored.retired.get(str(id))):
            return None
        heirs = self.inventory.successors(str(id))
        return Fate(str(id), id.word, retired.label, retired.model, heirs)

    def similar(self, word: str, *, top: int = 20, pos: Pos | None = None) -> list[Neighbour]:
        """A word's nearest neighbours in the thesaurus."""
        return self.inventory.similar(word, top, pos)

    def tag(
        self,
        text: str | Context,
        *,
        span: Span | None = None,
        word: str | None = None,
        pos: Pos | None = None,
    ) -> Annotation:
        """Tag the word at `span`, every use of `word`, or else every known noun."""
        own = Context(text) if isinstance(text, str) else text
        asked = span or own.span, own.word if word is None else word, pos or own.pos
        return self.tag_many([Context(own.text, own.id, *asked, own.meta)])[0]

    def tag_many(self, contexts: Iterable[str | Context]) -> list[Annotation]:
        """The same as `tag` of each, and several times faster for short texts."""
        return list(self.tag_stream(contexts))

    def tag_stream(self, contexts: Iterable[str | Context]) -> Iterator[Annotation]:
        """`tag_many`, lazily and in bounded memory."""
        given = [contexts] if isinstance(contexts, str | Context) else contexts
        own = (Context(item) if isinstance(item, str) else item for item in given)
        for batch in batched(own, lambda c: max(len(c.text), _LEAST_SIZE), _BATCH_CHARACTERS):
            with self._tagging:
                annotations = self.tagger.tag_many(batch, threads=usable_cores())
            yield from annotations

    def tag_parsed(self, passages: "Passages", contexts: Sequence[Context]) -> list[Annotation]:
        """Tag what is parsed already. `passages` holds one document a context."""
        with self._tagging:
            return self.tagger.tag_parsed(passages, contexts)

    def weigh(self, passages: "Passages", targets: "Targets") -> tuple["Floats", "Ints"]:
        """The probabilities of each target's senses, end to end, and the targets' bounds."""
        with self._tagging:
            return self.tagger.weigh(passages, targets)[:2]

    def __repr__(self) -> str:
        notice = self.inventory.notice
        return f"<Model {notice.model}: {notice.senses:,} senses of {notice.words:,} words>"
