"""Trains lessons against one model and one view of the store, parsing their seeds if need be."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from sensestream.core.encoding.settings import Device
from sensestream.core.model.files import ModelArrays
from sensestream.core.model.induced import Periods
from sensestream.core.process import usable_cores
from sensestream.core.store.layout import Totals
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text.parser import Parser
from .lessons import AUTO, Lesson, Seed, Trained
from .spaces import Spaces
from .training import Trainer


class Teacher:
    def __init__(
        self,
        model: ModelArrays,
        snapshot: Snapshot | None,
        quote_meta: Sequence[str],
        device: Device = "cpu",
        periods: Periods | None = None,
    ) -> None:
        self.model, self.provenance = model, model.manifest.provenance
        self.snapshot = snapshot
        totals = snapshot.totals if snapshot else Totals()
        usable = totals.documents and totals.pipeline == self.provenance.pipeline
        spaces = Spaces.of(model, device)
        self.trainer = Trainer(spaces, snapshot if usable else None, quote_meta, periods)

    @cached_property
    def parser(self) -> Parser:
        return Parser(self.provenance.locate_pipeline())

    def parse(self, seeds: Iterable[Seed]) -> None:
        """Give each seed its parse by this model's pipeline, unless it has that."""
        pipeline = self.provenance.pipeline
        waiting = [seed for seed in seeds if seed.pipeline != pipeline and seed.where != AUTO]
        texts = [seed.text for seed in waiting]
        parses = self.parser.parse(texts, threads=usable_cores()) if texts else []
        for seed, parse in zip(waiting, parses, strict=True):
            seed.parse, seed.pipeline = parse, pipeline

    def train(self, lesson: Lesson) -> Trained:
        self.parse(lesson.seeds)
        return self.trainer.train(lesson)
