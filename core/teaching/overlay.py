"""Puts taught words into a model, and takes them out again for the next."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from sensestream.core.methods.grounded.space import Space
from sensestream.core.model.files import Draft, ModelArrays
from sensestream.core.model.format import (
    TAUGHT,
    Catalogue,
    TaughtArrays,
    pack_senses,
    unpack_senses,
)
from sensestream.core.model.inventory import Inventory
from .lessons import Lesson, Trained, digest
from .summaries import relate


def with_lessons(
    model: ModelArrays,
    lessons: Mapping[str, bytes],
    ready: Mapping[str, Trained],
    train: Callable[[Lesson], Trained],
) -> Draft:
    """This model with just these lessons. `ready` words were trained already, by digest."""
    words, names = [], {}
    for word, packed in sorted(lessons.items()):
        lesson = Lesson.unpack(packed)
        names[word] = lesson.names
        if lesson.seeds:
            words.append(ready.get(digest(packed)) or train(lesson))
            words[-1].word.lesson = digest(packed)
    parts = {name: part for name, part in model.parts().items() if not name.startswith(TAUGHT)}
    if lessons:
        induced, space = Inventory(model, lessons=False), Space.find(model)
        senses = (relate(unpack_senses(trained.senses), induced, space) for trained in words)
        parts |= TaughtArrays.pack(
            catalogue=Catalogue([trained.word for trained in words], names),
            senses=list(map(pack_senses, senses)),
            rules=[trained.rules for trained in words],
            weights=[trained.weights for trained in words],
        )
    notice, provenance = model.manifest.notice, model.manifest.provenance
    sizes = Inventory(Draft(notice, provenance, parts)).sizes
    return Draft(
        replace(notice, words=int((sizes > 0).sum()), senses=int(sizes.sum())), provenance, parts
    )


def trained_words(model: ModelArrays) -> dict[str, Trained]:
    """Those that a model holds, by the digest of their lessons."""
    if not model.parts(TAUGHT):
        return {}
    stored = TaughtArrays(model)
    words = map(Trained, stored.catalogue.words, stored.senses, stored.rules, stored.weights)
    return {trained.word.lesson: trained for trained in words}
