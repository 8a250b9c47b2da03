"""Commands that erase, back up and restore."""

from pathlib import Path
from typing import Annotated

import typer

import sensestream
from sensestream.cli.app import command
from sensestream.cli.output import Bars, complain, out, plain
from sensestream.core.settings import Home


@command("Maintain")
def forget(
    ids: Annotated[list[str], typer.Argument(help="Document ids. A text file's id is its path.")],
    home: Home,
) -> None:
    """Erase documents. After the next rebuild or teach, no model quotes them."""
    unknown = sensestream.forget(ids, dir=home, progress=Bars())
    erased = len(set(ids) - set(unknown))
    if erased:
        out.print(f'Erased {erased:,}. "sensestream rebuild" removes their last traces.')
    for id in unknown:
        complain(f'The store has no document "{id}".')
    if unknown:
        raise typer.Exit(1)


@command("Maintain")
def backup(folder: Annotated[Path, typer.Argument(help="A new folder.")], home: Home) -> None:
    """Copy the store, the ledger and the newest model. Workers may go on running."""
    from sensestream.core.pipeline.backup import back_up

    made = back_up(home, folder)
    out.print(plain(f"Backed up {made.documents:,} documents to {folder}."), soft_wrap=True)


@command("Maintain")
def restore(folder: Annotated[Path, typer.Argument(help="A backup.")], home: Home) -> None:
    """Bring a backup back, into a folder that has no store."""
    from sensestream.core.pipeline import backup as backups

    found = backups.restore(folder, home)
    said = f"Restored {found.documents:,} documents, as of {found.time:%Y-%m-%d %H:%M} UTC."
    out.print(said, soft_wrap=True)
