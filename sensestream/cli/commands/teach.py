"""The `teach` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sensestream.cli.app import Json, command, refuse
from sensestream.cli.output import Bars, note, out, plain, print_json, table
from sensestream.cli.views import show_senses
from sensestream.core.errors import UsageError
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.settings import Home
from sensestream.core.teaching.settings import TeachSettings
from sensestream.core.text.settings import ParseSettings

if TYPE_CHECKING:
    from sensestream.core.pipeline.teach import Outcome

_IN_FULL = 3
"""More words than this get a line each."""


@command("Learn")
def teach(
    home: Home,
    settings: TeachSettings,
    reading: ReadSettings,
    parsing: ParseSettings,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Labelled contexts, SENSEVAL XML, or a TOML file of seeds."),
    ] = None,
    key: Annotated[Path | None, typer.Option(help="The key of a SENSEVAL file.")] = None,
    add: Annotated[
        bool, typer.Option("--add", help="Add to a word's earlier lesson, and do not replace it.")
    ] = False,
    auto: Annotated[
        str | None, typer.Option(metavar="WORD", help="Pick the word's seeds from the store.")
    ] = None,
    senses: Annotated[int, typer.Option(min=2, help="With --auto: how many senses.")] = 2,
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="ID=NAME", help="Name a sense: bass#2=fish. May be repeated."),
    ] = None,
    merge: Annotated[
        str | None,
        typer.Option(metavar="ID,ID", help="Merge senses into the first: bass#1,bass#3."),
    ] = None,
    remove: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD", help="Give a word its induced senses back. May be repeated."),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Show what has been taught.")] = False,
    json: Json = False,
) -> None:
    """Teach a word your own senses, from examples, keywords or definitions."""
    if sum(map(bool, (files, auto, name, merge, remove, listing))) != 1:
        raise UsageError("Give teach one of: FILE, --auto, --name, --merge, --remove, --list.")
    if not files:
        refuse("goes with files to teach from", "--key", "--add", ReadSettings, ParseSettings)
    if not auto:
        refuse("goes with --auto", "--senses")
    if not (files or auto):
        refuse("goes with files to teach from, or with --auto", TeachSettings)
    if listing:
        _list(home, json=json)
        return
    from sensestream import teaching

    if files:
        outcomes = teaching.teach(
            files,
            dir=home,
            settings=settings,
            add=add,
            reading=reading,
            key=key,
            pipeline=parsing.pipeline,
            progress=Bars(),
        )
    elif auto:
        outcomes = teaching.teach_auto(auto, senses=senses, dir=home, settings=settings)
    elif name:
        if odd := [pair for pair in name if "=" not in pair]:
            raise UsageError(f'--name is "{odd[0]}"; write it as bass#2=fish.')
        outcomes = teaching.name_senses(dict(pair.split("=", 1) for pair in name), dir=home)
    elif merge:
        outcomes = teaching.merge_senses(merge.split(","), dir=home)
    else:
        outcomes = teaching.unteach(remove or (), dir=home)
    if json:
        print_json(outcomes)
    else:
        _show(outcomes)
    if (files or auto) and not add and (again := [o.word for o in outcomes if o.replaced]):
        note(f"This replaces the earlier lesson on {', '.join(again)}.", "dim")


def _show(outcomes: "list[Outcome]") -> None:
    if len(outcomes) > _IN_FULL:
        numbers = ["senses", "examples", "stored uses", "residual"]
        rows = table("word", *numbers, right=numbers)
        for o in outcomes:
            counts = len(o.senses), o.examples, o.uses, *o.residuals[-1:]
            rows.add_row(plain(o.word), *(f"{count:,}" for count in counts))
        out.print(rows)
    else:
        for outcome in outcomes:
            _show_word(outcome)
    out.print(f"Published model {outcomes[0].model}.")


def _show_word(outcome: "Outcome") -> None:
    if outcome.classifier:
        sources = [f"{outcome.examples:,} example{'s' * (outcome.examples > 1)}"] * (
            outcome.examples > 0
        )
        sources += [f"the collocates {', '.join(outcome.collocates)}"] * bool(outcome.collocates)
        sources += [f"{outcome.uses:,} uses in the store"]
        out.print(plain(f"{outcome.word}: {'; '.join(sources)}."))
    if len(outcome.residuals) > 1:
        out.print(f"Unlabelled, by round: {' → '.join(f'{n:,}' for n in outcome.residuals)}")
    if outcome.senses:
        show_senses(outcome.senses)
    else:
        out.print(plain(f"{outcome.word} has no senses now."))


def _list(home: Home, *, json: bool) -> None:
    from sensestream.core.model.inventory import Inventory
    from sensestream.core.model.repository import ModelRepository

    inventory = Inventory(ModelRepository(home).choose())
    words = sorted([*inventory.taught, *inventory.renamed], key=inventory.name)
    if json:
        print_json(sense for row in words for sense in inventory.entry(row).senses())
    elif words:
        rows = table("word", "senses", "")
        for row in words:
            ids = ", ".join(id for id, _ in inventory.entry(row).outline())
            how = "taught" if row in inventory.taught else "named"
            rows.add_row(plain(inventory.name(row)), plain(ids, "cyan"), how)
        out.print(rows)
    else:
        note("Nothing has been taught.")
