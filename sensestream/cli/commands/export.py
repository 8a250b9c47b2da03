"""The `export` command."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import sensestream
from sensestream.cli.app import command, open_model, option, refuse
from sensestream.cli.output import Bars, note
from sensestream.cli.pipes import write
from sensestream.core.errors import InputError, UsageError
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import ModelChoice
from sensestream.core.usage.settings import HistorySettings

if TYPE_CHECKING:
    from sensestream.core.model.inventory import Inventory

What = Literal["senses", "thesaurus", "counts", "ego", "history"]
ExportFormat = Literal["jsonl", "csv", "josimtext", "twsi", "svg", "graphml"]

_FORMATS: dict[What, tuple[ExportFormat, ...]] = {
    "senses": ("jsonl", "csv", "josimtext", "twsi"),
    "thesaurus": ("josimtext",),
    "counts": ("josimtext",),
    "ego": ("svg", "graphml", "jsonl"),
    "history": ("csv", "svg", "jsonl"),
}
_BY_SUFFIX = {"json": "jsonl", "tsv": "josimtext"}


@command("Look")
def export(
    what: Annotated[What, typer.Argument(help="What to export.")],
    home: Home,
    choice: ModelChoice,
    over_time: HistorySettings,
    words: list[str] | None = typer.Argument(
        None, help="Only this word. An ego needs one, and a history one or more."
    ),
    format: ExportFormat | None = option(
        None, "For senses: jsonl, csv, josimtext, twsi; ego: svg, graphml; history: csv, svg."
    ),
    output: Path | None = option(
        None, "A file, whose name may tell the format; or a folder.", "--output", "-o"
    ),
    top: int = option(48, "Neighbours in an ego network.", min=1, max=200),
    trigrams: bool = option(False, "Count trigram features, not dependencies.", "--trigrams"),
) -> None:
    """Write senses, the thesaurus, counts, an ego network or histories for other tools."""
    word = words[0] if words else None
    if len(words or ()) > 1 and what != "history":
        raise UsageError(f"Only a history takes several words, and {what} takes one.")
    suffix = output.suffix[1:].lower() if output else ""
    named = (own for own in _FORMATS[what] if own == _BY_SUFFIX.get(suffix, suffix))
    format = format or next(named, _FORMATS[what][0])
    if format not in _FORMATS[what]:
        raise UsageError(f"--format is {format}; for {what}, choose {', '.join(_FORMATS[what])}.")
    if what != "ego":
        refuse("goes with ego", "--top")
    if what != "history":
        refuse("goes with history", HistorySettings)
    if what != "counts":
        refuse("goes with counts", "--trigrams")
    else:
        refuse("does not go with counts, which come from the store", ModelChoice)
        if output is None or word is not None:
            raise UsageError(
                "The counts of all words go to three files: give only --output FOLDER."
            )
        _counts(home, output, trigrams)
        return
    model = open_model(home, choice)
    inventory = model.inventory
    if what == "history":
        pieces = _histories(sensestream.Corpus(home, model), words or [], over_time.period, format)
    elif what == "ego":
        pieces = _ego(inventory, word, format, top)
    else:
        pieces = _senses(inventory, word, format) if what == "senses" else _similar(inventory, word)
    if output is None:
        write(pieces)
        return
    first = list(islice(pieces, 1))  # an unknown word must not cost the user an older file
    with output.open("w", encoding="utf-8", newline="") as file:
        file.writelines(chain(first, pieces))
    note(f"Wrote {output}.", "dim")


def _counts(home: Home, folder: Path, trigrams: bool) -> None:
    from sensestream.core.export.counts import write_counts
    from sensestream.core.store.store import Store

    with Store.open(home.dir).snapshot() as snapshot:
        write_counts(snapshot, "trigrams" if trigrams else "dependencies", folder, Bars())


def _senses(inventory: "Inventory", word: str | None, format: ExportFormat) -> Iterator[str]:
    from sensestream.core.export import inventories, sheets

    writers = {
        "jsonl": inventories.json_lines,
        "csv": sheets.senses_csv,
        "josimtext": inventories.josimtext_senses,
        "twsi": inventories.twsi_senses,
    }
    senses = inventories.all_senses(inventory) if word is None else inventory.senses(word)
    return writers[format](senses)


def _similar(inventory: "Inventory", word: str | None) -> Iterator[str]:
    from sensestream.core.export.inventories import josimtext_thesaurus

    rows = inventory.alphabetical() if word is None else [inventory.resolve(word)]
    return josimtext_thesaurus(inventory, rows)


def _ego(inventory: "Inventory", word: str | None, format: ExportFormat, top: int) -> Iterator[str]:
    from sensestream.core.export.ego import draw_ego_network
    from sensestream.core.export.graphs import to_graphml, to_svg
    from sensestream.core.export.inventories import json_lines

    if word is None:
        raise UsageError('Name the word, as in "sensestream export ego bass".')
    network = draw_ego_network(inventory, word, size=top)
    if format == "jsonl":
        return json_lines([network])
    return iter([to_svg(network) if format == "svg" else to_graphml(network)])


def _histories(
    corpus: "sensestream.Corpus", words: list[str], period: str | None, format: ExportFormat
) -> Iterator[str]:
    from sensestream.core.export import charts, inventories, sheets

    if not words:
        raise UsageError('Name the words, as in "sensestream export history bass cloud".')
    histories = [corpus.history(word, period) for word in words]
    if reason := histories[0].reason:
        raise InputError(reason)
    if format == "svg":
        return iter([charts.histories_svg(histories)])
    return sheets.histories_csv(histories) if format == "csv" else inventories.json_lines(histories)
