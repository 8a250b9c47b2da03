"""Commands that show how words are used in the stored text, and how that has changed."""

from typing import Annotated

import typer

import sensestream
from sensestream.cli.app import Json, command, open_model, option, refuse
from sensestream.cli.concordance import show_concordance
from sensestream.cli.output import Bars, note, print_json
from sensestream.cli.pipes import write
from sensestream.cli.trends import show_candidate, show_event
from sensestream.core.errors import UsageError
from sensestream.core.export.sheets import uses_csv
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import ModelChoice
from sensestream.core.usage.messages import Order
from .look import PosOption

_A_SCREEN = 25


@command("Look")
def uses(
    word: Annotated[str, typer.Argument(help="A word, a phrase, or a sense such as bass#2.")],
    home: Home,
    choice: ModelChoice,
    pos: PosOption = None,
    since: str | None = option(None, "From this time on: 2025, 2025-03-01, or 30d (ago)."),
    until: str | None = option(None, "To the end of this time."),
    sort: Order = option(
        "newest", "left and right go by the words there; doubt is least sure first."
    ),
    sample: int | None = option(None, "Draw so many at random.", min=1),
    seed: int = option(0, "Another seed draws another sample.", min=0),
    limit: int | None = option(
        None, f"At most so many. By default {_A_SCREEN}; as CSV or JSON, all.", min=1
    ),
    offset: int = option(0, "Skip so many first.", min=0),
    csv: bool = option(False, "Print rows to correct and teach.", "--csv"),
    json: Json = False,
) -> None:
    """Show the stored uses of a word or sense, each in its context."""
    if csv and json:
        raise UsageError("Give either --csv or --json.")
    if sample is None:
        refuse("goes with --sample", "--seed")
    limit = limit or (None if csv or json or sample else _A_SCREEN)
    corpus = sensestream.Corpus(home, open_model(home, choice))
    page = corpus.uses(word, since, until, sort, sample, limit, offset, pos=pos, seed=seed)
    if csv:
        write(uses_csv(page.uses))
    elif json:
        print_json(page.uses)
    else:
        show_concordance(page)
    end = offset + len(page.uses)
    if page.more:
        of = f" of {page.total:,}" if page.total else ""
        note(f"Uses {offset + 1:,} to {end:,}{of}. The next are at --offset {end}.", "dim")
    elif not page.uses:
        dated = " An undated document is in no time range." if since or until else ""
        note(f"There are only {page.total:,} uses." if page.total else f"No uses.{dated}", "dim")


_TOP = 20


@command("Look")
def changes(
    home: Home,
    choice: ModelChoice,
    since: str | None = option(None, "Events raised from this time on: 2025-03-01, or 30d (ago)."),
    word: str | None = option(None, "Only this word or sense."),
    before: str | None = option(None, "Compare this time range, such as 2020..2024-06, …"),
    after: str | None = option(None, "… with this one, such as 2025."),
    top: int | None = option(
        None, f"Only the newest events; or so many candidates, not {_TOP}.", min=1
    ),
    json: Json = False,
) -> None:
    """Show the senses that emerged, faded, split or merged; or compare two time ranges."""
    from sensestream.core.usage.events import read_events

    if (before is None) != (after is None) or (before is not None and since is not None):
        raise UsageError("To compare, give both --before and --after, and no --since.")
    model = open_model(home, choice)
    if before is not None and after is not None:
        corpus = sensestream.Corpus(home, model)
        candidates = corpus.compare(before, after, word=word, limit=top or _TOP, progress=Bars())
        if json:
            print_json(candidates)
        for candidate in () if json else candidates:
            show_candidate(candidate)
        if not candidates:
            note("No sense's share differs much between these time ranges.", "dim")
        return
    refuse("goes with --before and --after", ModelChoice)
    events = read_events(home, model.inventory, since, word)[-top if top else 0 :]
    if json:
        print_json(events)
    for event in () if json else events:
        show_event(event)
    if not events:
        note("No events. To see smaller changes, compare with --before and --after.", "dim")
