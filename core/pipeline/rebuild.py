"""From a store to a published model."""

import dataclasses
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from sensestream.core.change.assembly import assemble
from sensestream.core.change.dated import periods_of
from sensestream.core.change.lineage import Lineage
from sensestream.core.errors import ModelError, StoreError
from sensestream.core.locks import lock
from sensestream.core.messages import ModelNotice
from sensestream.core.methods.registry import METHODS, MethodName, family_of
from sensestream.core.model.files import Draft, Parts
from sensestream.core.model.format import Provenance, unpack_senses
from sensestream.core.model.induced import InductionJob
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.ledger import Ledger
from sensestream.core.model.repository import ModelRepository
from sensestream.core.progress import SILENT, Progress
from sensestream.core.settings import Home
from sensestream.core.store.quoting import Quoter
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.store import Store
from sensestream.core.store.versions import to_ms
from sensestream.core.teaching.lessons import Lesson, Trained, digest
from sensestream.core.teaching.overlay import with_lessons
from sensestream.core.teaching.teacher import Teacher
from .choosing import choose_method
from .purge import Purge
from .remembering import remember, remembered_settings
from .settings import RebuildSettings

_EXPIRED_AT_ONCE = 500


def rebuild(
    home: Home,
    settings: RebuildSettings,
    progress: Progress = SILENT,
    *,
    only_if_changed: bool = False,
    first_method: MethodName | None = None,
) -> ModelNotice | None:
    """Publish a new model. With `only_if_changed`, None when there is nothing new to learn from.

    A store that has no method yet gets `first_method`, or else one that suits its size.
    """
    if only_if_changed and not Store.exists(home.dir):
        return None
    store = Store.open(home.dir)
    store.environment.check_writable()
    with lock(home.dir / "rebuild.lock"), threadpool_limits(1):
        settings = remembered_settings(home, settings)
        if not settings.method and (totals := store.totals()).pipeline:
            if first_method and not settings.asks_for_contextual:
                settings = dataclasses.replace(settings, method=first_method)
            else:
                settings = choose_method(settings, totals, progress)
        if settings.retention:  # 1. the old text goes
            aged = _age_out(store, settings.retention)
            progress.note(f"Documents aged out, as older than {settings.keep}: {aged:,}.")
        with Ledger(home) as ledger:
            purge = Purge(home, ledger, settings.quote_meta, progress)
            purge.ledger(ledger)
        with store.snapshot() as snapshot:  # 2. counting goes on meanwhile
            notice = _make_model(
                home, snapshot, settings, purge, progress, only_if_changed=only_if_changed
            )
        remember(store, settings)
        purge.store()
        with Ledger(home) as ledger:
            purge.models(ledger)  # for when nothing was published
            try:
                ledger.repository.prune(settings.keep_models, family_of)
            except (ModelError, OSError) as error:
                published = f"Model {notice.model} is published, but old" if notice else "Old"
                raise ModelError(f"{published} models cannot be pruned. {error}") from error
    return notice


def _make_model(
    home: Home,
    snapshot: Snapshot,
    settings: RebuildSettings,
    purge: Purge,
    progress: Progress,
    *,
    only_if_changed: bool,
) -> ModelNotice | None:
    repository, provenance = ModelRepository(home), _provenance(snapshot, settings)
    files = repository.newest_sound(family_of(settings.method or ""))
    previous = Inventory(files, lessons=False) if files else None
    if only_if_changed and (
        not provenance.revision or _is_current(previous, provenance, settings, repository)
    ):
        return None
    if not (provenance.pipeline and settings.method):
        raise StoreError(f'The store in {home.dir} is empty. Run "sensestream learn FILES" first.')
    method = METHODS[settings.method]
    recorded = previous.provenance.settings if previous else {}
    job = InductionJob(
        snapshot=snapshot,
        quoter=Quoter(snapshot, settings.quote_meta),
        progress=progress,
        previous=previous,
        same_settings=settings.same_shaping(recorded, but=method.pacing),
        full=settings.full,
        device=settings.device,
        periods=periods_of(snapshot, settings.recent_window),
    )
    induced = method.induce(job, settings)  # 3. senses
    draft = Draft.unnumbered(provenance, induced.parts)
    teacher = Teacher(draft, snapshot, settings.quote_meta, settings.device, job.periods)
    taught = _retrain(home, teacher, progress)  # 4. users' lessons, on the new text
    with progress.stage("Publishing"), Ledger(home) as ledger:  # 5. one publisher at a time
        purge.ledger(ledger)
        lineage = Lineage(ledger, previous)
        parts: Parts = {**assemble(induced, previous, lineage), **induced.parts}
        model = Draft(
            ModelNotice(lineage.model, lineage.time, settings.method, 0, 0), provenance, parts
        )
        # A lesson that was taught or changed during the rebuild is trained now.
        lessons = ledger.lessons()
        model = with_lessons(model, lessons, taught, teacher.train)
        for trained in taught.values():
            if trained.changes and trained.word.word in lessons:
                lineage.tell(trained.changes, unpack_senses(trained.senses))
        quoting = [*lineage.events, *lineage.revised.values()]
        notice, parts = model.manifest.notice, purge.models(ledger, model, quoting)
        ledger.publish(
            notice,
            provenance,
            parts,
            events=lineage.events,
            last_senses=lineage.last_senses,
            revised=lineage.revised,
        )
    if lineage.words_lost:
        progress.note(f"Words that have lost their senses: {lineage.words_lost:,}.")
    return notice


def _age_out(store: Store, retention: timedelta) -> int:
    with store.read() as snapshot:
        times, numbers = snapshot.times()
    oldest = to_ms(datetime.now(UTC)) - retention.total_seconds() * 1000
    expired, aged = numbers[times < oldest].tolist(), 0
    for start in range(0, len(expired), _EXPIRED_AT_ONCE):
        with store.write() as writer:
            aged += writer.expire(expired[start : start + _EXPIRED_AT_ONCE]).erased
    return aged


def _provenance(snapshot: Snapshot, settings: RebuildSettings) -> Provenance:
    totals = snapshot.totals
    return Provenance(
        pipeline=totals.pipeline or "",
        pipeline_folder=totals.pipeline_folder,
        settings=settings.shaping(),
        origin=totals.origin,
        digest=totals.digest,
        documents=totals.documents,
        revision=totals.revision if totals.pipeline else 0,
        numbered=totals.numbered,
        tokens=totals.tokens,
    )


def _is_current(
    previous: Inventory | None,
    provenance: Provenance,
    settings: RebuildSettings,
    repository: ModelRepository,
) -> bool:
    """A damaged newest model is no reason to rest."""
    return bool(
        previous
        and settings.same_shaping(previous.provenance.settings)
        and replace(previous.provenance, settings=provenance.settings) == provenance
        and previous.notice.model == repository.numbers()[-1]
        and METHODS[previous.notice.method].is_current(previous, settings)
    )


def _retrain(home: Home, teacher: Teacher, progress: Progress) -> dict[str, Trained]:
    """Every taught word, by the digest of its lesson."""
    with Ledger(home) as ledger:
        lessons = ledger.lessons()
    trained: dict[str, Trained] = {}
    if lessons:
        with progress.stage("Teaching", len(lessons)) as advance:
            for packed in lessons.values():
                if (lesson := Lesson.unpack(packed)).seeds:
                    trained[digest(packed)] = teacher.train(lesson)
                advance(1)
    return trained
