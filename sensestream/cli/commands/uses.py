"""The `uses` command."""

from typing import Annotated

import typer

from sensestream.cli.app import Json, command, refuse
from sensestream.cli.commands.look import PosOption
from sensestream.cli.output import note, print_json
from sensestream.cli.pipes import write
from sensestream.core.errors import UsageError
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import ModelChoice, TagSettings
from sensestream.core.usage.messages import Order

_A_SCREEN = 25


@command("Look")
def uses(
    word: Annotated[str, typer.Argument(help="A word, a phrase, or a sense such as bass#2.")],
    home: Home,
    choice: ModelChoice,
    pos: PosOption = None,
    since: Annotated[
        str | None, typer.Option(help="From this time on: 2025, 2025-03-01, or 30d (ago).")
    ] = None,
    until: Annotated[str | None, typer.Option(help="To the end of this time.")] = None,
    sort: Annotated[
        Order, typer.Option(help="left and right go by the words there; doubt is least sure first.")
    ] = "newest",
    sample: Annotated[int | None, typer.Option(min=1, help="Draw so many at random.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed draws another sample.")] = 0,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help=f"At most so many. By default {_A_SCREEN}; as CSV or JSON, all."),
    ] = None,
    offset: Annotated[int, typer.Option(min=0, help="Skip so many first.")] = 0,
    csv: Annotated[bool, typer.Option("--csv", help="Print rows to correct and teach.")] = False,
    json: Json = False,
) -> None:
    """Show the stored uses of a word or sense, each in its context."""
    from sensestream.cli.concordance import show_concordance
    from sensestream.core.export.sheets import uses_csv
    from sensestream.corpus import Corpus

    if csv and json:
        raise UsageError("Give either --csv or --json.")
    if sample is None:
        refuse("goes with --sample", "--seed")
    limit = limit or (None if csv or json or sample else _A_SCREEN)
    corpus = Corpus.open(home, TagSettings(model=choice.model))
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
