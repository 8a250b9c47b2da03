"""The `changes` command."""

from typing import Annotated

import typer

from sensestream.cli.app import Json, command, refuse
from sensestream.cli.output import Bars, note, print_json
from sensestream.cli.trends import show_candidate, show_event
from sensestream.core.errors import UsageError
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import ModelChoice, TagSettings

_TOP = 20


@command("Look")
def changes(
    home: Home,
    choice: ModelChoice,
    since: Annotated[
        str | None, typer.Option(help="Events raised from this time on: 2025-03-01, or 30d (ago).")
    ] = None,
    word: Annotated[str | None, typer.Option(help="Only this word or sense.")] = None,
    before: Annotated[
        str | None, typer.Option(help="Compare this time range, such as 2020..2024-06, …")
    ] = None,
    after: Annotated[str | None, typer.Option(help="… with this one, such as 2025.")] = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, help=f"Only the newest events; or so many candidates, not {_TOP}."),
    ] = None,
    json: Json = False,
) -> None:
    """Show the senses that emerged, faded, split or merged; or compare two time ranges."""
    from sensestream.core.usage.events import read_events
    from sensestream.model import Model

    if (before is None) != (after is None) or (before is not None and since is not None):
        raise UsageError("To compare, give both --before and --after, and no --since.")
    model = Model.open(home, TagSettings(model=choice.model))
    if before is not None and after is not None:
        from sensestream.corpus import Corpus

        corpus = Corpus(home, model)
        candidates = corpus.compare(before, after, word=word, limit=top or _TOP, progress=Bars())
        if json:
            print_json(candidates)
        for candidate in () if json else candidates:
            show_candidate(candidate)
        if not candidates:
            note("No sense's share differs much between these time ranges.", "dim")
        return
    refuse("goes with --before and --after", ModelChoice)
    events = read_events(home, since, word)[-top if top else 0 :]
    if json:
        print_json(events)
    for event in () if json else events:
        show_event(event)
    if not events:
        note("No events. To see smaller changes, compare with --before and --after.", "dim")
