"""Commands that run the workers."""

from typing import Annotated

import typer

from sensestream.cli.app import command
from sensestream.core.pipeline.settings import RebuildSettings
from sensestream.core.reading.fields import FieldSettings
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.text.settings import ParseSettings
from sensestream.workers.settings import (
    KafkaSettings,
    Kind,
    TopicSettings,
    UpSettings,
    WorkerSettings,
)


@command("Stream")
def up(
    home: Home,
    kafka: KafkaSettings,
    topics: TopicSettings,
    running: WorkerSettings,
    fields: FieldSettings,
    parse: ParseSettings,
    rebuild: RebuildSettings,
    tag: TagSettings,
    scale: UpSettings,
) -> None:
    """Run all four workers, and start any that dies again."""
    from sensestream.workers.runtime.process import Config
    from sensestream.workers.supervisor import supervise

    supervise(Config(home, kafka, topics, running, fields, parse, rebuild, tag), scale.workers)


@command("Stream")
def worker(
    kind: Annotated[Kind, typer.Argument(help="Which worker to be.")],
    home: Home,
    kafka: KafkaSettings,
    topics: TopicSettings,
    running: WorkerSettings,
    fields: FieldSettings,
    parse: ParseSettings,
    rebuild: RebuildSettings,
    tag: TagSettings,
) -> None:
    """Run one worker: parse, count, rebuild or disambiguate."""
    from sensestream.workers.runtime.process import Config
    from sensestream.workers.supervisor import run_worker

    run_worker(kind, Config(home, kafka, topics, running, fields, parse, rebuild, tag))
