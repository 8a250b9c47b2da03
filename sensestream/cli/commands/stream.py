"""Commands that run the workers."""

from dataclasses import replace

from sensestream.cli.app import command, subcommands
from sensestream.core.pipeline.settings import RebuildSettings
from sensestream.core.reading.fields import FieldSettings
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.text.settings import ParseSettings
from sensestream.workers.settings import (
    Config,
    GroupSettings,
    KafkaSettings,
    ScheduleSettings,
    TopicSettings,
    UpSettings,
    WorkerKind,
    WorkerSettings,
)

workers = subcommands("Stream", "worker", "Run one worker: parse, count, rebuild or disambiguate.")


@command("Stream")
def up(
    home: Home,
    kafka: KafkaSettings,
    topics: TopicSettings,
    worker: WorkerSettings,
    group: GroupSettings,
    fields: FieldSettings,
    parse: ParseSettings,
    schedule: ScheduleSettings,
    rebuild: RebuildSettings,
    tag: TagSettings,
    scale: UpSettings,
) -> None:
    """Run all four workers, and start any that dies again."""
    from sensestream.workers.supervisor import supervise

    config = Config(home, kafka, topics, worker, group=group, fields=fields, parse=parse)
    supervise(replace(config, schedule=schedule, rebuild=rebuild, tag=tag), scale.workers)


@command(workers)
def parse(
    home: Home,
    kafka: KafkaSettings,
    topics: TopicSettings,
    worker: WorkerSettings,
    group: GroupSettings,
    fields: FieldSettings,
    parse: ParseSettings,
) -> None:
    """Parse documents into features. Any number may run."""
    _run("parse", Config(home, kafka, topics, worker, group=group, fields=fields, parse=parse))


@command(workers)
def count(
    home: Home,
    kafka: KafkaSettings,
    topics: TopicSettings,
    worker: WorkerSettings,
    parse: ParseSettings,
) -> None:
    """Count features into the store, which takes one such worker."""
    _run("count", Config(home, kafka, topics, worker, parse=parse))


@command(workers)
def rebuild(
    home: Home,
    kafka: KafkaSettings,
    topics: TopicSettings,
    worker: WorkerSettings,
    schedule: ScheduleSettings,
    rebuild: RebuildSettings,
) -> None:
    """Publish a model whenever one is due, and announce it and its events."""
    _run("rebuild", Config(home, kafka, topics, worker, schedule=schedule, rebuild=rebuild))


@command(workers)
def disambiguate(
    home: Home,
    kafka: KafkaSettings,
    topics: TopicSettings,
    worker: WorkerSettings,
    group: GroupSettings,
    fields: FieldSettings,
    tag: TagSettings,
) -> None:
    """Answer contexts with annotations. Any number may run."""
    _run("disambiguate", Config(home, kafka, topics, worker, group=group, fields=fields, tag=tag))


def _run(kind: WorkerKind, config: Config) -> None:
    from sensestream.workers.supervisor import run_worker

    run_worker(kind, config)
