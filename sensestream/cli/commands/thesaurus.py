"""`thesaurus`: the paper's thesaurus from count files, with no store."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from sensestream.cli.app import Json, command
from sensestream.cli.output import out, plain, print_json
from sensestream.core.settings import Home
from sensestream.core.thesaurus.settings import ThesaurusSettings


@command("Maintain")
def thesaurus(
    folder: Annotated[Path, typer.Argument(help="The folder that holds W, F and WF.")],
    settings: ThesaurusSettings,
    home: Home,
    json: Json = False,
) -> None:
    """Print the thesaurus of JoSimText's count files, in its format."""
    from sensestream.core.thesaurus.counts import read_counts

    # Numba loads while the files are read.
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(read_counts, folder, min_count=settings.min_count)
        from sensestream.core.thesaurus.josimtext import start_numba, thesaurus_lines

        start_numba()
    for lines in thesaurus_lines(reading.result(), settings):
        if not json and not sys.stdout.isatty():
            sys.stdout.buffer.write(lines)
            continue
        rows = [line.split("\t") for line in str(lines, "utf-8").split("\n")[:-1]]
        if json:
            print_json({"word": a, "neighbour": b, "score": float(score)} for a, b, score in rows)
        else:
            out.file.writelines("\t".join(str(plain(cell)) for cell in row) + "\n" for row in rows)
    sys.stdout.flush()
