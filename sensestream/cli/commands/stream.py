"""Commands that run the workers."""

from typing import Any

from sensestream.cli.app import command, subcommands
from sensestream.core.pipeline.settings import RebuildSettings
from sensestream.core.reading.fields import FieldSettings
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.text.settings import ParseSettings
from sensestream.workers.settings import (
    CommonConfig,
    Config,
    GroupSettings,
    ScheduleSettings,
    UpSettings,
    WorkerKind,
)

workers = subcommands("Stream", "worker", "Run one worker: parse, count, rebuild or disambiguate.")


@command("Stream")
def up(config: Config, scale: UpSettings) -> None:
    """Run all four workers, and start any that dies again."""
    from sensestream.workers.supervisor import supervise

    supervise(config, scale.workers)


@command(workers)
def parse(
    common: CommonConfig, group: GroupSettings, fields: FieldSettings, parse: ParseSettings
) -> None:
    """Parse documents into features. Any number may run."""
    _run("parse", common, group=group, fields=fields, parse=parse)


@command(workers)
def count(common: CommonConfig, parse: ParseSettings) -> None:
    """Count features into the store, which takes one such worker."""
    _run("count", common, parse=parse)


@command(workers)
def rebuild(common: CommonConfig, schedule: ScheduleSettings, rebuild: RebuildSettings) -> None:
    """Publish a model whenever one is due, and announce it and its events."""
    _run("rebuild", common, schedule=schedule, rebuild=rebuild)


@command(workers)
def disambiguate(
    common: CommonConfig, group: GroupSettings, fields: FieldSettings, tag: TagSettings
) -> None:
    """Answer contexts with annotations. Any number may run."""
    _run("disambiguate", common, group=group, fields=fields, tag=tag)


def _run(kind: WorkerKind, common: CommonConfig, **own: Any) -> None:
    from sensestream.workers.supervisor import run_worker

    run_worker(kind, Config(**vars(common), **own))
