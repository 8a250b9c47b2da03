"""Commands that look into a model."""

from typing import Annotated

import typer
from msgspec.structs import replace

import sensestream
from sensestream.cli.app import Json, command, open_model, option, refuse
from sensestream.cli.output import note, out, plain, print_json, table
from sensestream.cli.rules import show_rules
from sensestream.cli.trends import show_history
from sensestream.cli.views import bar, show_fate, show_senses
from sensestream.core.errors import InputError, UsageError
from sensestream.core.messages import Pos
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import ModelChoice, TagSettings
from sensestream.core.usage.messages import History
from sensestream.core.usage.settings import HistorySettings
from sensestream.web.settings import ServeSettings

_LISTED = 12

WordArgument = Annotated[str, typer.Argument(help="A word such as bass or bank.v, or a phrase.")]
PosOption = Annotated[
    Pos | None, typer.Option(help="Its part of speech. By default, the likeliest.")
]


@command("Look")
def senses(
    word: Annotated[str, typer.Argument(help="A word such as bass, or a sense such as bass#2.")],
    home: Home,
    choice: ModelChoice,
    over_time: HistorySettings,
    pos: PosOption = None,
    examples: int | None = option(None, "Example sentences a sense: 1, or as JSON all.", min=0),
    history: bool = option(False, "Show how often each was used, period by period.", "--history"),
    rules: bool = option(False, "Show a taught word's decision list.", "--rules"),
    json: Json = False,
) -> None:
    """Show a word's senses, or what became of a retired one."""
    from sensestream.core.usage.notes import what_shares_measure, which_method, why_one

    if history and rules:
        raise UsageError("Give either --history or --rules.")
    if not history:
        refuse("goes with --history", HistorySettings)
    if history or rules:
        refuse("does not go with --history or --rules", "--examples")
    model = open_model(home, choice)
    if rules:
        show_rules(model, word, pos, json=json)
        return
    if fate := model.fate(word):
        print_json([fate]) if json else show_fate(fate)
        return
    if history:
        corpus = sensestream.Corpus(home, model)
        _show_history(corpus.history(word, over_time.period, pos=pos), json)
        return
    found = model.senses(word, pos=pos)
    if json:
        print_json(replace(sense, examples=sense.examples[:examples]) for sense in found)
    else:
        show_senses(found, 1 if examples is None else examples)
    if len(found) == 1 and found[0].share == 1:
        note(why_one(model.inventory, found[0].word), "dim")
    elif not json:
        note(what_shares_measure(model.inventory, found[0].word), "dim")
    if not json and (method := which_method(model.inventory, found[0])):
        note(method, "dim")
    if also := model.inventory.also(found[0].word):
        note(also, "dim")


def _show_history(history: History, json: bool) -> None:
    if history.reason:
        raise InputError(history.reason)
    print_json([history]) if json else show_history(history)
    if history.left_out:
        note(
            f"Left out: {history.left_out:,} documents, undated or dated far from the rest.", "dim"
        )


@command("Look")
def similar(
    word: WordArgument,
    home: Home,
    choice: ModelChoice,
    pos: PosOption = None,
    top: int = option(20, "How many neighbours.", min=1),
    json: Json = False,
) -> None:
    """Show a word's nearest neighbours in the thesaurus."""
    neighbours = open_model(home, choice).similar(word, top=top, pos=pos)
    if json:
        print_json(neighbours)
        return
    rows = table("word", "similarity", "", right=["similarity"])
    for neighbour in neighbours:
        share = neighbour.score / (neighbours[0].score or 1)
        rows.add_row(plain(neighbour.word), f"{neighbour.score:.3f}", bar(share))
    out.print(rows)


@command("Look")
def status(home: Home, json: Json = False) -> None:
    """Show what the store and the newest model hold."""
    from sensestream.core.pipeline.status import status_of

    found = status_of(home)
    if json:
        print_json([found])
        return
    rows = table("", "")
    rows.show_header = False
    rows.add_row("documents", f"{found.documents:,}")
    rows.add_row("tokens", f"{found.tokens:,}")
    rows.add_row("digest", found.digest)
    rows.add_row("model", str(found.model or "none yet"))
    rows.add_row("words", f"{found.words:,}")
    rows.add_row("senses", f"{found.senses:,}")
    if contextual := found.contextual:
        listed = ", ".join(contextual[:_LISTED]) + ", … (--json has all)" * (
            len(contextual) > _LISTED
        )
        rows.add_row("contextual", plain(f"{len(contextual):,} of the words: {listed}"))
    for name, value in found.settings.items():
        rows.add_row(name.replace("_", "-"), plain(_spelt(value)), style="dim")
    out.print(rows)


def _spelt(setting: object) -> str:
    if isinstance(setting, bool):
        return "yes" if setting else "no"
    if isinstance(setting, list):
        return ", ".join(setting) or "none"
    return "default" if setting in (None, "") else str(setting)


@command("Look")
def serve(home: Home, settings: ServeSettings, tag: TagSettings) -> None:
    """Explore the senses in a browser, and answer over HTTP."""
    from sensestream.web import server

    server.serve(home, settings, tag)
