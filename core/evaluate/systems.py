"""Where answers come from: a model, a key, a field of the file, or a baseline."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from sensestream.core.errors import InputError
from sensestream.core.messages import Annotation, Context, Mention
from sensestream.core.reading.labelled.instances import Graded, Instance
from sensestream.core.reading.labelled.keys import align, key_name, read_key
from sensestream.core.text.words import SMALL_NUMBER, SenseId
from .scoring import System, majority_sense

RANDOM_SENSES = 3


def from_model(
    instances: Sequence[Instance],
    tag_many: Callable[[list[Context]], Iterable[Annotation]],
    *,
    exact: bool = False,
) -> System:
    """The sense of each context's first mention. A taught `apple#company` answers `company`."""

    def answer(mention: Mention | None) -> Graded:
        if not (mention and mention.sense):
            return {}
        name = _taught_name(mention) or mention.sense.removeprefix(f"{mention.word}#")
        named = exact or _taught_name(mention) or not SMALL_NUMBER.fullmatch(name)
        return {name if named else mention.sense: 1.0}

    contexts = [instance.context for instance in instances if instance.context]
    mentions = [next(iter(annotation.mentions), None) for annotation in tag_many(contexts)]
    pairs = zip(instances, mentions, strict=True)
    taught = any(mention and _taught_name(mention) in use.senses for use, mention in pairs)
    return system("model", instances, list(map(answer, mentions)), exact=exact or taught)


def _taught_name(mention: Mention) -> str | None:
    """A taught sense's label is the user's name for it."""
    label = mention.label
    return label if label and mention.sense == str(SenseId.taught(mention.word, label)) else None


def from_key(instances: Sequence[Instance], path: Path, *, exact: bool = False) -> System:
    key = read_key(path)
    entries = align(instances, key)
    if not any(entries):
        raise InputError(f'{path} answers none of the uses, such as "{instances[0].id}".')
    answers = [entry.senses if entry else {} for entry in entries]
    found = system(path.name, instances, answers, exact=exact)
    used, items = {entry.line for entry in entries if entry}, {use.item for use in instances}
    found.surplus = [entry for entry in key if entry.line not in used and entry.item in items]
    return found


def system(
    name: str, instances: Sequence[Instance], answers: Sequence[Graded], *, exact: bool = False
) -> System:
    """Answers count as exact when any is one of its word's gold names, and no mere number.

    A small number is a cluster's: that the gold has it too means nothing.
    """
    gold = {(use.item, key_name(sense)) for use in instances for sense in use.senses}
    exact = exact or any(
        (use.item, key_name(sense)) in gold and not SMALL_NUMBER.fullmatch(sense)
        for use, answer in zip(instances, answers, strict=True)
        for sense in answer
    )
    return System(name, answers, exact)


def baselines(instances: Sequence[Instance], training: Sequence[Instance]) -> list[System]:
    """One sense a word; one of three at random; and the commonest gold sense in `training`."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for use in training:
        counts[use.item].update(use.senses.keys())
    draw, commonest = random.Random(0), [majority_sense(counts[use.item]) for use in instances]
    return [
        System("one sense", [{"1": 1.0} for _ in instances]),
        System("random", [{str(draw.randrange(RANDOM_SENSES)): 1.0} for _ in instances]),
        System("most frequent sense", commonest, exact=True),
    ]
