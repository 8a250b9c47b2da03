"""The `teach` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

import sensestream
from sensestream.cli.app import Json, command, option, refuse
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
    files: list[Path] | None = typer.Argument(
        None, help="Labelled contexts, SENSEVAL XML, or a TOML file of seeds."
    ),
    key: Path | None = option(None, "The key of a SENSEVAL file."),
    encoder: str | None = option(
        None,
        'Where there is no model yet: a hub name or folder, or "none". By default, DistilBERT.',
    ),
    add: bool = option(False, "Add to a word's earlier lesson, and do not replace it.", "--add"),
    auto: str | None = option(None, "Pick the word's seeds from the store.", metavar="WORD"),
    senses: int = option(2, "With --auto: how many senses.", min=2),
    name: list[str] | None = option(
        None, "Name a sense: bass#2=fish. May be repeated.", metavar="ID=NAME"
    ),
    merge: str | None = option(
        None, "Merge senses into the first: bass#1,bass#3.", metavar="ID,ID"
    ),
    remove: list[str] | None = option(
        None, "Give a word its induced senses back. May be repeated.", metavar="WORD"
    ),
    listing: bool = option(False, "Show what has been taught.", "--list"),
    json: Json = False,
) -> None:
    """Teach a word your own senses, from examples, keywords or definitions."""
    if sum(map(bool, (files, auto, name, merge, remove, listing))) != 1:
        raise UsageError("Give teach one of: FILE, --auto, --name, --merge, --remove, --list.")
    if not files:
        refuse(
            "goes with files to teach from",
            "--key",
            "--add",
            "--encoder",
            ReadSettings,
            ParseSettings,
        )
    if not auto:
        refuse("goes with --auto", "--senses")
    if not (files or auto):
        refuse("goes with files to teach from, or with --auto", TeachSettings)
    if listing:
        _list(home, json=json)
        return
    if files:
        outcomes = sensestream.teach(
            files,
            dir=home,
            settings=settings,
            add=add,
            reading=reading,
            key=key,
            pipeline=parsing.pipeline,
            encoder=encoder,
            progress=Bars(),
        )
    elif auto:
        outcomes = sensestream.teach_auto(auto, senses=senses, dir=home, settings=settings)
    elif name:
        if odd := [pair for pair in name if "=" not in pair]:
            raise UsageError(f'--name is "{odd[0]}"; write it as bass#2=fish.')
        outcomes = sensestream.name_senses(dict(pair.split("=", 1) for pair in name), dir=home)
    elif merge:
        outcomes = sensestream.merge_senses(merge.split(","), dir=home)
    else:
        outcomes = sensestream.unteach(remove or (), dir=home)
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
        examples = f"{outcome.examples:,} example{'s' * (outcome.examples > 1)}"
        sources = [examples] if outcome.examples else []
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

    inventory = sensestream.Model.open(home).inventory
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
