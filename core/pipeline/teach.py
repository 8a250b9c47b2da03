"""Publishes a model with changed lessons. It shares all its other files with the newest one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from sensestream.core.encoding.checkpoints import default_encoder, find_checkpoint
from sensestream.core.errors import EncoderError, UsageError
from sensestream.core.messages import Sense
from sensestream.core.model.encoded import EncoderArrays
from sensestream.core.model.files import Draft, ModelArrays
from sensestream.core.model.format import ClassifierName, InducedArrays, Provenance
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.ledger import Ledger
from sensestream.core.model.repository import ModelRepository
from sensestream.core.progress import SILENT, Progress
from sensestream.core.settings import Home
from sensestream.core.store.layout import Totals
from sensestream.core.store.store import Store
from sensestream.core.teaching.features import RULE_REACH
from sensestream.core.teaching.lessons import OTHER, Lesson, Trained, digest
from sensestream.core.teaching.overlay import trained_words, with_lessons
from sensestream.core.teaching.revisions import Changes, PackedLessons
from sensestream.core.teaching.teacher import Teacher
from sensestream.core.text.pipelines import find_pipeline, pipeline_name
from sensestream.core.text.settings import DEFAULT_PIPELINE
from sensestream.core.text.words import SenseId
from .choosing import is_large
from .purge import Purge
from .remembering import remembered_settings

NO_ENCODER = "none"
Revision = Callable[[Teacher, PackedLessons], Changes]


class Outcome(Struct):
    """What became of one word."""

    word: str
    model: int
    senses: list[Sense]
    """As they are now."""
    classifier: ClassifierName | None = None
    """None where the word has its induced senses."""
    examples: int = 0
    collocates: list[str] = []
    uses: int = 0
    """The store's uses that were read."""
    residuals: list[int] = []
    """The uses that bootstrapping had not labelled, at first and after each round."""
    replaced: bool = False
    """Whether it had a lesson before."""


class _Prepared(NamedTuple):
    model: Draft
    lessons: dict[str, bytes | None]
    outcomes: list[Outcome]


class FirstModel(NamedTuple):
    """What lessons are trained with in a folder that has no model yet."""

    pipeline: str | None = None
    encoder: str | None = None
    """NO_ENCODER does without one."""


def revise(
    home: Home, revision: Revision, *, first: FirstModel | None = None, progress: Progress = SILENT
) -> list[Outcome]:
    """All or nothing: after an error, the lessons and the newest model are as they were."""
    with Ledger(home) as ledger:  # 1. the slow part runs without the publishers' lock
        purge = Purge(home, ledger, remembered_settings(home).quote_meta, progress)
        purge.ledger(ledger)
        held, number = ledger.lessons(), ledger.next_model()
    prepared = _prepare(home, revision, held, first, progress)
    with Ledger(home) as ledger:
        purge.ledger(ledger)
        if (ledger.lessons(), ledger.next_model()) != (held, number):  # 2. another came first
            prepared = _prepare(home, revision, ledger.lessons(), first, SILENT)
        model, now = prepared.model, datetime.now(UTC).replace(microsecond=0)
        notice = replace(model.manifest.notice, model=ledger.next_model(), time=now)
        parts = purge.models(ledger, model)
        ledger.publish(notice, model.manifest.provenance, parts, lessons=prepared.lessons)
    purge.store()
    inventory = Inventory(Draft(notice, model.manifest.provenance, parts))
    for outcome in prepared.outcomes:
        outcome.model, outcome.senses = notice.model, inventory.senses_of(outcome.word)
    return prepared.outcomes


@contextmanager
def open_teacher(
    home: Home,
    *,
    number: int | None = None,
    first: FirstModel | None = None,
    progress: Progress = SILENT,
) -> Iterator[Teacher]:
    """On that model or the newest, or else on one of no words. There need be no store."""
    repository, settings = ModelRepository(home), remembered_settings(home)
    files = repository.newest_sound() if number is None else repository.open(number)
    viewing = Store.open(home.dir).snapshot() if Store.exists(home.dir) else nullcontext()
    with viewing as snapshot, threadpool_limits(1):
        pipeline, encoder = first or FirstModel()
        if files and encoder:
            raise UsageError(f"--encoder is for a folder with no model, and {home.dir} has one.")
        totals = snapshot.totals if snapshot else Totals()
        model = files or _empty_model(totals, pipeline)
        provenance = model.manifest.provenance
        if pipeline and pipeline_name(find_pipeline(pipeline)) != provenance.pipeline:
            raise UsageError(
                f"--pipeline is {pipeline}, but {home.dir} was made with {provenance.pipeline}."
            )
        wanted = (
            encoder or settings.method == "contextual" or not (settings.method or is_large(totals))
        )
        if first and not files and wanted and encoder != NO_ENCODER:
            model = _with_encoder(model, encoder or settings.encoder, progress)
        yield Teacher(model, snapshot, settings.quote_meta)


def _empty_model(totals: Totals, pipeline: str | None) -> Draft:
    name, folder = totals.pipeline, totals.pipeline_folder
    if not name:
        found = find_pipeline(pipeline or DEFAULT_PIPELINE)
        name, folder = pipeline_name(found), str(found) if pipeline else None
    return Draft.unnumbered(Provenance(name, {}, pipeline_folder=folder), InducedArrays.pack())


def _with_encoder(model: ModelArrays, name: str | None, progress: Progress) -> ModelArrays:
    provenance = model.manifest.provenance
    try:
        checkpoint = find_checkpoint(name or default_encoder(provenance.language))
    except EncoderError as error:
        if name:
            raise
        progress.warn(f"{error} So the senses are taught without it, and less well.")
        return model
    progress.note(f"There is no model yet, so the pretrained encoder {checkpoint.name} helps.")
    none = np.empty((0, checkpoint.shape().width), np.float32)
    encoder = EncoderArrays.of(checkpoint, none, np.empty(0, np.uint64))
    return Draft.unnumbered(provenance, {**model.parts(), **encoder.parts()})


def _prepare(
    home: Home,
    revision: Revision,
    held: PackedLessons,
    first: FirstModel | None,
    progress: Progress,
) -> _Prepared:
    with open_teacher(home, first=first, progress=progress) as teacher:
        changes, ready = revision(teacher, held), trained_words(teacher.model)
        packed: dict[str, bytes | None] = dict.fromkeys(changes)
        outcomes = {word: Outcome(word, 0, [], replaced=word in held) for word in changes}
        with progress.stage("Teaching", len(changes)) as advance:
            for word, lesson in changes.items():
                trained = _train(teacher, lesson, progress) if lesson and lesson.seeds else None
                packed[word] = data = lesson.pack() if lesson else None
                if lesson and trained and data:
                    ready[digest(data)] = trained
                    _record(outcomes[word], lesson, trained)
                advance(1)
        lessons = {word: data for word, data in {**held, **packed}.items() if data}
        model = with_lessons(teacher.model, lessons, ready, teacher.train)
    return _Prepared(model, packed, list(outcomes.values()))


def _record(outcome: Outcome, lesson: Lesson, trained: Trained) -> None:
    outcome.classifier, outcome.uses = trained.word.classifier, trained.word.uses
    outcome.examples = sum(seed.kind == "example" for seed in lesson.seeds)
    outcome.collocates = [seed.text for seed in lesson.seeds if seed.kind == "collocate"]
    outcome.residuals = list(trained.residuals)


def _train(teacher: Teacher, lesson: Lesson, progress: Progress) -> Trained:
    """Only now is a seed refused. Should its uses leave the store, later rebuilds go on."""
    ids = [str(SenseId.taught(lesson.word, name)) for name in lesson.senses]
    if len(set(ids)) < len(ids):
        clash = (
            f'needs a sense besides "{OTHER}"' if ids[0] == ids[-1] else "has two senses of one id"
        )
        raise lesson.seeds[0].fault(f'"{lesson.word}" {clash}: {", ".join(sorted(set(ids)))}.')
    trained = teacher.train(lesson)
    for seed in trained.unmatched:
        what = f'The collocate "{seed.text}"' if seed.kind == "collocate" else "The definition"
        uses = f'{trained.word.uses:,} uses of "{lesson.word}" from the store'
        if teacher.trainer.has_vector(seed, lesson.word):
            progress.warn(f"{seed.where}: {what} is near none of the {uses}; words like it count.")
        elif trained.word.uses:
            raise seed.fault(
                f"{what} matches nothing: no noun, verb or adjective of it is within {RULE_REACH} "
                f"such words of any of the {uses}. Correct it, or learn text that has it."
            )
        else:
            raise seed.fault(
                f'{what} matches nothing: the store has no use of "{lesson.word}". '
                "Learn text that has it, or give examples."
            )
    return trained
