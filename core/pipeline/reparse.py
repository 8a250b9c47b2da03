"""Parses the stored text again, where an earlier release parsed it."""

import re
from collections import deque
from collections.abc import Iterator

from sensestream.core.messages import Document
from sensestream.core.progress import SILENT, Progress
from sensestream.core.store.store import Store
from sensestream.core.store.versions import GIVEN, PARSER, Version
from sensestream.core.store.writer import check_pipeline
from sensestream.core.text.pipelines import find_pipeline, pipeline_name, where_is
from .parse_jobs import Entry, fill_jobs
from .pool import run_jobs

_CONLLU = re.compile(r"\.conllu?(\.\w+)?$", re.I)


def reparse(store: Store, workers: int | None = None, progress: Progress = SILENT) -> int:
    """Returns how many documents got another parse. Each job commits by itself, so a run that is
    cut short goes on where it stopped. Ids, times and stamps stay as they are."""
    totals = store.totals()
    if not (named := where_is(totals.pipeline, totals.pipeline_folder)):
        return 0
    folder, changed = find_pipeline(named), 0
    check_pipeline(totals, pipeline_name(folder))
    numbers: deque[int] = deque()

    def outdated() -> Iterator[Entry]:
        for number in range(1, totals.numbered + 1):
            with store.read() as snapshot:  # briefly, so that the writer can reuse pages
                version = snapshot.document(number)
            advance(1)
            if version and _is_outdated(version):
                numbers.append(number)
                yield Document(version.text, version.id), version.stamp, version.source, None

    with progress.stage("Parsing again", totals.numbered) as advance:
        for versions, _ in run_jobs(fill_jobs(str(folder), outdated()), workers):
            with store.write() as writer:
                changed += writer.replace_parses({numbers.popleft(): v for v in versions}).replaced
    return changed


def _is_outdated(version: Version) -> bool:
    """Before parses were marked as given, only the file's name told."""
    return GIVEN < version.parser < PARSER and not _CONLLU.search(version.source)
