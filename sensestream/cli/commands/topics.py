"""Commands that write to the topics and read from them."""

import logging
import sys
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import msgspec
import typer

from sensestream.cli.app import Json, command, option, refuse
from sensestream.cli.output import Bars, complain, note, out, plain, print_json, table
from sensestream.core.errors import InputError
from sensestream.core.messages import Context, Document
from sensestream.core.progress import Advance
from sensestream.core.reading.records import Item, Read, Rejected, Summary
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.reading.sources import total_bytes
from sensestream.core.settings import Home
from sensestream.workers.settings import (
    ConsumeSettings,
    InputTopic,
    KafkaSettings,
    ProduceSettings,
    PublicTopic,
    Topic,
    TopicSettings,
    WorkerKind,
)

if TYPE_CHECKING:
    from sensestream.workers.kafka.cluster import Cluster
    from sensestream.workers.kafka.letters import DeadLetter
    from sensestream.workers.kafka.records import KafkaRecord

Most = Annotated[int | None, typer.Option("--max", min=0, help="Stop after this many.")]

_WAITS: dict[InputTopic, list[tuple[str, WorkerKind, Topic]]] = {
    "documents": [("Parsing", "parse", "documents"), ("Counting", "count", "features")],
    "contexts": [("Tagging", "disambiguate", "contexts")],
}


@command("Stream")
def produce(
    topic: Annotated[str, typer.Argument(help="documents or contexts.")],
    paths: Annotated[
        list[str], typer.Argument(help="Files, folders or URLs; - is standard input.")
    ],
    home: Home,
    kafka: KafkaSettings,
    topics: TopicSettings,
    reading: ReadSettings,
    producing: ProduceSettings,
    wait: bool = option(False, "Return only once all is counted, or tagged.", "--wait"),
) -> None:
    """Send files to a topic, keyed by id."""
    from sensestream.core.pipeline.repeated_ids import rejecting_repeats
    from sensestream.core.reading import documents as files
    from sensestream.workers.kafka.client import Feeder

    role, size, summary = topics.role(topic, get_args(InputTopic)), total_bytes(paths), Summary()
    if role == "contexts":
        refuse("goes with documents: every context is answered", "--replace")

    def read(advance: Advance) -> Iterable[Item[Document | Context]]:
        if role == "contexts":
            return files.read_contexts(paths, reading, on_bytes=advance, ignore=[home.dir])
        documents = files.read_documents(paths, reading, on_bytes=advance, ignore=[home.dir])
        return documents if producing.replace else rejecting_repeats(documents)

    with _connect(kafka, topics) as cluster, closing(Feeder(cluster, role)) as feeder:
        with Bars().stage("Sending", size) as advance:
            for item in read(advance):
                if isinstance(item, Read):
                    try:
                        feeder.feed(item.value)
                    except InputError as error:
                        item = Rejected(item.source, item.line, str(error))
                if not isinstance(item, Read):
                    note(str(item), "red" if isinstance(item, Rejected) else "yellow")
                summary.add(item)
            feeder.flush()
        note(f"Sent to {topics.name(role)}: {summary}.")
        for stage in _WAITS[role] if wait else ():
            _wait(cluster, *stage)
    if summary.rejected:
        raise typer.Exit(1)


def _wait(cluster: "Cluster", stage: str, kind: WorkerKind, topic: Topic) -> None:
    from sensestream.workers.kafka.client import backlog

    cluster.prepare([topic])
    counts = backlog(cluster, kind, topic)
    last = next(counts)
    with Bars().stage(stage, last, "messages") as advance:
        for polls, left in enumerate(counts):
            advance(last - left)
            last = left
            if polls == 100 and not cluster.committed(cluster.topics.group(kind), topic):
                note(f'No {kind} worker has been seen yet. "sensestream up" starts one.', "yellow")


@command("Stream")
def consume(
    topic: Annotated[
        str, typer.Argument(help="annotations, sense-events, models, or another JSON topic.")
    ],
    home: Home,
    kafka: KafkaSettings,
    topics: TopicSettings,
    reading: ConsumeSettings,
    most: Most = None,
    follow: bool = option(True, "Wait for more at the topic's end."),
    as_json: Json = True,
) -> None:
    """Print a topic's messages as JSON Lines."""
    from sensestream.workers.kafka.reader import read

    role = topics.role(topic, get_args(PublicTopic))
    with _connect(kafka, topics) as cluster:
        cluster.prepare([role])
        watermarks = cluster.watermarks(role)
        first = watermarks.first if reading.start == "earliest" else watermarks.end
        with closing(read(cluster, role, first, None if follow else watermarks.end)) as records:
            for line in islice(filter(None, map(_as_line, records)), most):
                if out.is_terminal:
                    out.print(plain(line.decode()), soft_wrap=True)
                else:
                    sys.stdout.buffer.write(line + b"\n")
                    sys.stdout.buffer.flush()


def _as_line(record: "KafkaRecord") -> bytes | None:
    if record.value is None:
        key = (record.key or b"").decode(errors="replace")
        return msgspec.json.encode({"id": key, "tombstone": True})
    try:
        return msgspec.json.format(record.value.decode(), indent=-1).encode()
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        note(f"Partition {record.partition}, offset {record.offset} is not JSON.", "yellow")
        return None


@command("Stream", "dead-letters")
def dead_letters(
    action: Annotated[Literal["list", "replay"], typer.Argument(help="What to do with them.")],
    home: Home,
    kafka: KafkaSettings,
    topics: TopicSettings,
    replayed: bool = option(False, "Take replayed ones too.", "--all"),
    most: Most = None,
    as_json: Json = False,
) -> None:
    """List the messages that the workers set aside, or hand them to the workers again."""
    from sensestream.workers.kafka.letters import dead_letters as read_letters

    if action == "replay":
        refuse("goes with list: replay sends every waiting letter", "--max")
    with _connect(kafka, topics) as cluster:
        cluster.prepare(["dead-letters"])
        if action == "replay":
            _replay(cluster, replayed, as_json)
            return
        end = cluster.watermarks("dead-letters").end
        letters = islice(read_letters(cluster, end, replayed=replayed), most)
        if as_json:
            print_json(letters)
            return
        listing = table("sent (UTC)", "topic", "partition:offset", "reason", "error", "begins")
        for letter in letters:
            listing.add_row(*map(plain, _cells(letter)))
        out.print(listing if listing.row_count else "No dead letters.")


def _replay(cluster: "Cluster", again: bool, as_json: bool) -> None:
    from sensestream.workers.kafka.replay import replay

    outcome = replay(cluster, again=again)
    erased = f" Left out {outcome.erased:,} that have since been erased." if outcome.erased else ""
    note(f"Replayed {outcome.sent:,} messages.{erased}")
    for lost in outcome.lost:
        complain(f"Cannot replay {lost}.")
    if as_json:
        print_json([outcome])
    if outcome.lost:
        note('Those no longer wait. "dead-letters replay --all" tries every letter again.')
        raise typer.Exit(1)


def _cells(letter: "DeadLetter") -> list[str]:
    seconds = min(max(letter.time_ms // 1000, 0), 2**35)
    sent = f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"
    place, start = f"{letter.partition}:{letter.offset}", (letter.value or b"")[:40]
    return [sent, letter.topic, place, letter.reason, letter.error, start.decode(errors="replace")]


@command("Stream")
def rewind(home: Home, kafka: KafkaSettings, topics: TopicSettings) -> None:
    """Recover from lost or foreign features: have the documents topic parsed again.

    Stop the parse and count workers first. Nothing is counted twice.
    """
    from sensestream.workers import bookmark

    with _connect(kafka, topics) as cluster:
        waiting = bookmark.rewind(cluster, home.dir)
    note(
        f"Start the workers: they will read {waiting:,} messages of {topics.name('documents')} "
        'again. Send any documents that have expired from it with "sensestream produce".'
    )


@command("Stream")
def schema(topic: Annotated[PublicTopic, typer.Argument(help="The topic.")], home: Home) -> None:
    """Print the JSON Schema of a topic's messages."""
    from sensestream.workers import schemas

    print(msgspec.json.format(msgspec.json.encode(schemas.schema(topic))).decode())


def _connect(kafka: KafkaSettings, topics: TopicSettings) -> "closing[Cluster]":
    from sensestream.workers.kafka.cluster import Cluster

    logging.getLogger().addHandler(logging.NullHandler())  # we report the clients' errors ourselves
    return closing(Cluster(kafka, topics))
