"""What teaching works with: a model, a view of the store, and a parser when one is needed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from sensestream.core.errors import UsageError
from sensestream.core.model.catalogue import Trained
from sensestream.core.model.repository import Shelf
from sensestream.core.pipeline.remembering import remembered_settings
from sensestream.core.process import usable_cores
from sensestream.core.settings import Home
from sensestream.core.store.layout import Totals
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.store import Store
from sensestream.core.teaching.features import space_of
from sensestream.core.teaching.lessons import AUTO, Lesson, Seed
from sensestream.core.teaching.overlay import Draft
from sensestream.core.teaching.training import Trainer
from sensestream.core.text.pipelines import identify, locate, where_is
from sensestream.core.text.settings import DEFAULT_PIPELINE

if TYPE_CHECKING:
    from sensestream.core.text.parser import Parser


class Bench:
    def __init__(self, model: Draft, snapshot: Snapshot | None, quote_meta: Sequence[str]) -> None:
        self.model, self.basis = model, model.manifest.basis
        self.snapshot = snapshot
        usable = (
            snapshot
            and snapshot.totals.documents
            and snapshot.totals.pipeline == self.basis.pipeline
        )
        self.trainer = Trainer(space_of(model), snapshot if usable else None, quote_meta)

    @classmethod
    @contextmanager
    def open(
        cls, home: Home, *, number: int | None = None, pipeline: str | None = None
    ) -> Iterator["Bench"]:
        """On that model or the newest, or else on a blank one. There need be no store."""
        shelf, quote_meta = Shelf(home), remembered_settings(home).quote_meta
        folder = shelf.newest_sound() if number is None else shelf.open(number)
        viewing = Store.open(home.dir).snapshot() if Store.exists(home.dir) else nullcontext()
        with viewing as snapshot, threadpool_limits(1):
            totals = snapshot.totals if snapshot else Totals()
            model = Draft.of(folder) if folder else _blank(totals, pipeline)
            own = model.manifest.basis.pipeline
            if pipeline and identify(locate(pipeline)) != own:
                raise UsageError(f"--pipeline is {pipeline}, but {home.dir} was made with {own}.")
            yield cls(model, snapshot, quote_meta)

    @cached_property
    def parser(self) -> "Parser":
        from sensestream.core.text.parser import Parser

        return Parser(where_is(self.basis.pipeline, self.basis.pipeline_folder))

    def parse(self, seeds: Iterable[Seed]) -> None:
        """Give each seed its parse by this model's pipeline, unless it has that."""
        pipeline = self.basis.pipeline
        waiting = [seed for seed in seeds if seed.pipeline != pipeline and seed.where != AUTO]
        texts = [seed.text for seed in waiting]
        parses = self.parser.parse(texts, threads=usable_cores()) if texts else []
        for seed, parse in zip(waiting, parses, strict=True):
            seed.parse, seed.pipeline = parse, pipeline

    def train(self, lesson: Lesson) -> Trained:
        self.parse(lesson.seeds)
        return self.trainer.train(lesson)


def _blank(totals: Totals, pipeline: str | None) -> Draft:
    if totals.pipeline:
        return Draft.blank(totals.pipeline, totals.pipeline_folder)
    folder = locate(pipeline or DEFAULT_PIPELINE)
    return Draft.blank(identify(folder), str(folder) if pipeline else None)
