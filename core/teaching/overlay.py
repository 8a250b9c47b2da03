"""The arrays that lessons add to a model."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime

import msgspec
import numpy as np
from msgspec.structs import replace

from sensestream.core.arrays import Array
from sensestream.core.messages import ModelNotice
from sensestream.core.model.catalogue import (
    CATALOGUE,
    ENTRIES,
    ONLY_TAUGHT,
    PREFIX,
    RULES,
    WEIGHTS,
    Catalogue,
    Trained,
)
from sensestream.core.model.files import FORMAT, Basis, Blobs, Folder, Manifest, Parts
from sensestream.core.model.inventory import Inventory, pack_senses, unpack_senses
from sensestream.core.teaching.features import space_of
from sensestream.core.teaching.lessons import Lesson, digest
from sensestream.core.teaching.summaries import relate


class Draft(Folder):
    """A model that is not published, and can be read as if it were."""

    def __init__(self, notice: ModelNotice, basis: Basis, contents: Parts) -> None:
        self.manifest, self.contents = Manifest(FORMAT, notice, basis, {}), contents

    @classmethod
    def of(cls, folder: Folder) -> "Draft":
        return cls(folder.manifest.notice, folder.manifest.basis, folder.parts())

    @classmethod
    def of_parts(cls, basis: Basis, parts: Parts) -> "Draft":
        return cls(ModelNotice(0, datetime.now(UTC), ONLY_TAUGHT, 0, 0), basis, parts)

    @classmethod
    def blank(cls, pipeline: str, pipeline_folder: str | None) -> "Draft":
        """A model of no words."""
        types = {"words.ids": "u8", "words.counts": "i8", "words.phrases": "?"}
        types |= {"words.alphabetical": "i4", "senses.numbers": "i8", "senses.shares": "f4"}
        types |= {"thesaurus.neighbours": "i4", "thesaurus.scores": "f2"}
        parts: dict[str, Array] = {name: np.empty(0, type) for name, type in types.items()}
        parts |= {name: np.zeros(1, np.int64) for name in ("words.senses", "thesaurus.bounds")}
        parts["senses.retired"] = np.frombuffer(b"{}", np.uint8)
        for name in ("words.names", "words.entries", "senses.labels"):
            parts |= Blobs.pack(name, [])
        return cls.of_parts(Basis(pipeline, {}, pipeline_folder=pipeline_folder), parts)

    def __contains__(self, name: str) -> bool:
        return name in self.contents

    def __getitem__(self, name: str) -> Array:
        part = self.contents[name]
        if isinstance(part, Folder):
            return part[name]
        view = np.ascontiguousarray(part).view()
        view.flags.writeable = False  # as a model's arrays are, so that no kernel compiles twice
        return view

    def with_lessons(
        self,
        lessons: Mapping[str, bytes],
        ready: Mapping[str, Trained],
        train: Callable[[Lesson], Trained],
    ) -> "Draft":
        """This model with just these lessons. `ready` words were trained already, by digest."""
        words, names = [], {}
        for word, packed in sorted(lessons.items()):
            trained = ready.get(digest(packed))
            if not trained and not (lesson := Lesson.unpack(packed)).seeds:
                names[word] = lesson.names
                continue
            words.append(trained or train(lesson))
            words[-1].word.lesson = digest(packed)
        parts = {name: part for name, part in self.contents.items() if not name.startswith(PREFIX)}
        if lessons:
            catalogue = Catalogue([trained.word for trained in words], names)
            parts[CATALOGUE] = np.frombuffer(msgspec.json.encode(catalogue), np.uint8)
            induced, space = Inventory(self, taught=False), space_of(self)
            senses = (relate(unpack_senses(trained.entries), induced, space) for trained in words)
            parts |= Blobs.pack(ENTRIES, map(pack_senses, senses))
            parts |= Blobs.pack(RULES, (trained.rules for trained in words))
            parts |= Blobs.pack(WEIGHTS, (trained.weights for trained in words))
        notice, basis = self.manifest.notice, self.manifest.basis
        sizes = np.diff(Inventory(Draft(notice, basis, parts)).sense_bounds)
        return Draft(
            replace(notice, words=int((sizes > 0).sum()), senses=int(sizes.sum())), basis, parts
        )

    def trained(self) -> dict[str, Trained]:
        """The taught words that it holds, by the digest of their lessons."""
        return {
            word.lesson: Trained(
                word, *(Blobs(self, name)[at] for name in (ENTRIES, RULES, WEIGHTS))
            )
            for at, word in enumerate(Catalogue.load(self).words)
        }
