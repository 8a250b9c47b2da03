"""The share of nouns that have no senses, by how much a model has read, and of what.

python -m benchmarks.unknown_words part-000.jsonl.xz papers.jsonl.xz german.jsonl.xz
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.kafka_rig import documents_of, up_to
from sensestream import learn
from sensestream.core.messages import Document
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.repository import ModelRepository
from sensestream.core.pipeline.settings import LearnSettings, RebuildSettings
from sensestream.core.settings import Home
from sensestream.core.text.parser import Parser
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import NOUN

HELD_OUT = 100_000
WINDOW = 1000
"""The fewest nouns that the alert judges by."""


def nouns_of(documents, parser):
    passages = Passages.unpack(parser.parse([document["text"] for document in documents]))
    return passages.words[passages.classes == NOUN]


def unknown_rates(nouns, dir):
    """The rate over all the nouns, and its least and greatest over runs of WINDOW."""
    inventory = Inventory(ModelRepository(Home(dir)).choose())
    unknown = ~np.isin(nouns, inventory.ids[inventory.sizes > 0])
    runs = unknown[: len(unknown) // WINDOW * WINDOW].reshape(-1, WINDOW).mean(axis=1)
    return f"{unknown.mean():.0%} ({runs.min():.0%} to {runs.max():.0%})"


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("corpora", type=Path, nargs="+", help="Text to tag.")
    options.add_argument("--learn", type=int, default=2, help="Learn from so many of them.")
    options.add_argument("--words", type=int, nargs="+", default=[5000, 20_000, 100_000, 1_000_000])
    arguments = options.parse_args()
    parser, unread = Parser(), {path: documents_of([path]) for path in arguments.corpora}
    held_out = [nouns_of(up_to(HELD_OUT, rest), parser) for rest in unread.values()]
    print(f"{'learnt from':32}", *(f"{path.name:20}" for path in unread))
    for path in arguments.corpora[: arguments.learn]:
        with tempfile.TemporaryDirectory() as scratch:
            words = 0
            for goal in arguments.words:
                more = [Document(**document) for document in up_to(goal - words, unread[path])]
                words += sum(len(document.text.split()) for document in more)
                learn(
                    more,
                    dir=scratch,
                    rebuild=RebuildSettings(method="grounded"),
                    settings=LearnSettings(workers=1),
                )
                rates = (f"{unknown_rates(nouns, Path(scratch)):20}" for nouns in held_out)
                print(f"{path.name:20}{words:12,}", *rates, flush=True)


if __name__ == "__main__":
    main()
