"""SENSEVAL and SemEval keys: `bank.n bank.n.7 sense/weight ...`, a use a line.

All-words keys have no first column.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sensestream.core.errors import InputError
from sensestream.core.reading.streams import open_text
from .instances import Graded, Instance

TOKEN_ID = re.compile(r"\S*d\d+\.s\d+\.t\d+")
"""An all-words id: document, sentence and token."""

_WORDNET_KEY = re.compile(r"(.+)%([1-5]):")
_RESERVED = re.compile(r"[\s/\x00-\x1f\x7f-\x9f]+|^!!")


def read_key(path: Path, encoding: str | None = None) -> list[Instance]:
    """Raises InputError, with the line, at the first entry that is malformed or repeated."""
    rows = list(fields_by_line(path, encoding))
    if not rows:
        raise InputError(f"{path} is empty.")
    firsts = [fields[0] for _, fields in rows]
    all_words = all(map(TOKEN_ID.fullmatch, firsts)) or (
        len(set(firsts)) == len(rows) and any(len(fields) == 2 for _, fields in rows)
    )
    entries: dict[tuple[str, str], Instance] = {}
    for line, fields in rows:
        try:
            if len(fields) == 1 and not all_words:
                raise InputError("Expected a word, an id and senses, with spaces between.")
            item, id, *senses = ["", *fields] if all_words else fields
            if (item, id) in entries:
                raise InputError(f'"{id}" is already on line {entries[item, id].line}.')
            entries[item, id] = Instance(item or _item(id, senses), id, graded(senses), line=line)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return list(entries.values())


def fields_by_line(path: Path, encoding: str | None) -> Iterator[tuple[int, list[str]]]:
    with open_text(path, encoding) as text:
        for number, line in enumerate(text, 1):
            if fields := line.partition("!!")[0].split():
                yield number, fields


def _item(id: str, senses: list[str]) -> str:
    found = _WORDNET_KEY.match(senses[0]) if senses else None
    return f"{found[1]}.{'nvara'[int(found[2]) - 1]}" if found else id


def graded(fields: Iterable[str]) -> Graded:
    """Senses written as `name` or `name/weight`. Unless all have a weight, all weigh the same."""
    written = {name: weight for name, _, weight in (field.partition("/") for field in fields)}
    weights = {name: _weight(weight) for name, weight in written.items() if weight}
    return weights if len(weights) == len(written) else dict.fromkeys(written, 1.0)


def _weight(written: str) -> float:
    try:
        if 0 <= (weight := float(written)) < math.inf:
            return weight
    except ValueError:
        pass
    raise InputError(f'The weight "{written[:20]}" is not a number of 0 or more, such as 0.5.')


def key_name(name: str) -> str:
    """A name with nothing in it that would break a key's line."""
    return _RESERVED.sub("_", name)


def align(instances: Sequence[Instance], key: Sequence[Instance]) -> list[Instance | None]:
    """The key's entry for each instance: by id, or by word and id where words share ids."""
    shared = any(len({use.id for use in side}) < len(side) for side in (instances, key))

    def name(use: Instance) -> tuple[str, str]:
        return key_name(use.item) if shared else "", key_name(use.id)

    entries = {name(entry): entry for entry in key}
    return [entries.get(name(instance)) for instance in instances]


def key_lines(instances: Iterable[Instance], answers: Iterable[Graded]) -> Iterator[str]:
    """The answers as a key. An abstention has no line."""
    for instance, answer in zip(instances, answers, strict=True):
        place = [instance.id] if TOKEN_ID.fullmatch(instance.id) else [instance.item, instance.id]
        senses = [
            key_name(sense) + (f"/{weight:g}" if len(answer) > 1 else "")
            for sense, weight in answer.items()
        ]
        if senses:
            yield " ".join([*map(key_name, place), *senses]) + "\n"
