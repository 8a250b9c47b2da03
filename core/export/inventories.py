"""A model's senses and thesaurus, a line at a time, in the formats of JoSimText and TWSI."""

from collections.abc import Iterable, Iterator

import msgspec

from sensestream.core.messages import Sense
from sensestream.core.model.inventory import Inventory


def all_senses(inventory: Inventory) -> Iterator[Sense]:
    """By word, in alphabetical order."""
    for row in inventory.alphabetical():
        yield from inventory.entry(row).senses()


def json_lines(values: Iterable[object]) -> Iterator[str]:
    return (msgspec.json.encode(value).decode() + "\n" for value in values)


def josimtext_senses(senses: Iterable[Sense]) -> Iterator[str]:
    for sense in senses:
        yield _entry(sense, "  ".join(f"{r.word}:{r.score:g}" for r in sense.related))


def twsi_senses(senses: Iterable[Sense]) -> Iterator[str]:
    """TWSI's weights are whole numbers, so scores are given in hundredths."""
    for sense in senses:
        weighted = (f"{r.word}:{max(round(100 * r.score), 1)}" for r in sense.related)
        yield _entry(sense, ",".join(weighted))


def _entry(sense: Sense, related: str) -> str:
    return f"{sense.word}\t{sense.sense.removeprefix(sense.word + '#')}\t{related}\n"


def josimtext_thesaurus(inventory: Inventory, rows: Iterable[int]) -> Iterator[str]:
    """As in JoSimText, a word is the first of its own neighbours."""
    for row in rows:
        if neighbours := inventory.neighbours(row):
            word = inventory.name(row)
            yield f"{word}\t{word}\t{max(neighbours[0].score, 1):.5f}\n"
            yield "".join(f"{word}\t{other.word}\t{other.score:.5f}\n" for other in neighbours)
