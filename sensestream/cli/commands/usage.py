"""Commands that show how words are used in the stored text, and how that has changed."""

from typing import Annotated

import typer

import sensestream
from sensestream.cli.app import Json, command, open_model, option, refuse
from sensestream.cli.concordance import show_concordance
from sensestream.cli.output import note, print_json
from sensestream.cli.pipes import write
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
