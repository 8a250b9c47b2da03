"""Counting and rebuilding as a store grows far past the corpus, on synthetic Zipfian parses.

    python -m benchmarks.scale WORK [--millions 125 500 1000]

Every sentence is "ADJ NOUN VERB the ADJ NOUN of the NOUN , ADV with it .", its words drawn by
Zipf's law within one of many topics. The store takes about 30 bytes a word, and a later run
goes on with it.
"""

import argparse
import itertools
import time
from pathlib import Path

import numpy as np

from benchmarks.growth import rebuild
from sensestream import Document
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp, make_versions
from sensestream.core.text.packing import PASSAGE_START, SENTENCE_START, TOKEN, Lexicon
from sensestream.core.text.tokens import token_row

SENTENCE = [
    ("a", "ADJ", "amod", 1), ("n", "NOUN", "nsubj", 1), ("v", "VERB", "ROOT", 0),
    ("the", "DET", "det", 2), ("a", "ADJ", "amod", 1), ("n", "NOUN", "dobj", -3),
    ("of", "ADP", "prep", -1), ("the", "DET", "det", 1), ("n", "NOUN", "pobj", -2),
    (",", "PUNCT", "punct", -7), ("also", "ADV", "advmod", -8), ("with", "ADP", "prep", -9),
    ("it", "PRON", "pobj", -1), (".", "PUNCT", "punct", -11),
]  # fmt: skip
WORDS_A_SENTENCE = 12
SIZES = {"n": 1_000_000, "v": 20_000, "a": 100_000}
SENTENCES, DOCUMENTS, TOPICS, WIDTH = 80, 200, 500, 6


class Writer:
    def __init__(self, held):
        self._rng, self._ids = np.random.default_rng(held), itertools.count(held)
        self._lexicon = Lexicon()
        self._strings = {}
        for kind, size in SIZES.items():
            spellings = itertools.product("bcdfghklmnprstvz", repeat=5)
            names = (kind + "".join(letters) for letters in itertools.islice(spellings, size))
            self._strings[kind] = np.array([self._lexicon[name] for name in names], np.uint32)
        rows = [
            token_row(
                self._lexicon,
                word * 2 if word in SIZES else word,
                "",
                pos,
                pos,
                (label, 0, 0, head),
            )
            for word, pos, label, head in SENTENCE
        ]
        self._tokens = np.tile(np.array(rows, TOKEN), (DOCUMENTS, SENTENCES, 1))
        starts = WIDTH * np.arange(SENTENCES * len(rows)).reshape(SENTENCES, -1)
        self._tokens["start"], self._tokens["end"] = starts, starts + WIDTH - 1
        self._tokens["flags"][:, :, 0] |= SENTENCE_START
        self._tokens["flags"][:, ::5, 0] |= PASSAGE_START
        self._text = "xxxxx " * starts.size

    def batch(self):
        topics = self._rng.integers(TOPICS, size=(DOCUMENTS, 1))
        for place, (kind, *_) in enumerate(SENTENCE):
            if kind in SIZES:
                ranks = (SIZES[kind] ** self._rng.random((DOCUMENTS, SENTENCES))).astype(np.int64)
                topical = self._rng.random(ranks.shape) < 0.3
                ranks = np.where(topical, ranks // 64 * 64 + (topics + ranks // 64) % 64, ranks)
                words = self._strings[kind][ranks % SIZES[kind]]
                self._tokens["form"][:, :, place] = self._tokens["lemma"][:, :, place] = words
        bounds = np.arange(DOCUMENTS + 1) * self._tokens[0].size
        parses = self._lexicon.pack(self._tokens.reshape(-1), bounds)
        documents = [Document(self._text, str(next(self._ids))) for _ in parses]
        return make_versions(documents, [Stamp.now()] * DOCUMENTS, parses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--millions", nargs="+", type=float, default=[125, 500, 1000])
    arguments = parser.parse_args()
    store = Store.open(arguments.work, create=True)
    held = store.totals().documents
    writer, words = Writer(held), held * SENTENCES * WORDS_A_SENTENCE
    for millions in arguments.millions:
        counting, before = 0.0, store.totals().tokens
        while words < millions * 1e6:
            versions, start = writer.batch(), time.process_time()
            with store.write() as transaction:
                transaction.apply(versions, pipeline="en_core_web_sm-3.8.0")
            counting += time.process_time() - start
            words += DOCUMENTS * SENTENCES * WORDS_A_SENTENCE
        rate = (store.totals().tokens - before) / counting
        with store.snapshot() as snapshot:
            pairs = sum(len(block.keys) for block in snapshot.tally("dependencies").shards())
        print(
            f"{words / 1e6:.0f}M words, {pairs / 1e6:.0f}M distinct dependency pairs: "
            f"counted {rate:,.0f} tokens a CPU-second",
            flush=True,
        )
        rebuild(arguments.work)


if __name__ == "__main__":
    main()
