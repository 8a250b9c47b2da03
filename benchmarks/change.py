"""Planted senses, false alarms, the stability of ids, and the cost of an incremental rebuild.

    python -m benchmarks.change DATA STORE WORK [--parts planted untouched small]

STORE holds the standard corpus. Its documents are dated evenly in their order; the last sixth is
the present. A sense is planted by renaming one noun as another in the stored parses.
"""

import argparse
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

import numpy as np
import zstandard

from benchmarks.cost import cpu
from benchmarks.quality import SETS, Judge
from sensestream import Context, Home, Model, RebuildSettings, TagSettings, rebuild
from sensestream.core.model.ledger import Ledger
from sensestream.core.reading.labelled.files import read_labelled
from sensestream.core.store.store import Store
from sensestream.core.store.versions import from_ms, parses_of, to_ms
from sensestream.core.store.vocabulary import count_words
from sensestream.core.text.packing import TOKEN, token_count
from sensestream.corpus import Corpus

START, STEP = to_ms(datetime(2020, 1, 1, tzinfo=UTC)), 3_600_000
PAIRS = 150
PARTS = ["planted", "untouched", "small"]
CUTS = (1.0, 1.01, 1.07, 1.13, 1.2)
"""The store's size at each rebuild, against the first."""


@dataclass
class Plant:
    kind: str
    share: float
    host: str
    guest: str
    documents: set[int] = field(default_factory=set)


class Text:
    """The first documents of a store, and where its nouns of middling frequency are."""

    def __init__(self, store: Path, documents: int | None, least: int, most: int):
        self.store, self.uses = Store.open(store), defaultdict(Counter)
        with self.store.read() as snapshot:
            self.size = documents or snapshot.totals.documents
            self.pipeline, words = snapshot.totals.pipeline, count_words(snapshot)
            names = {}
            for batch in snapshot.batches(range(1, self.size + 1)):
                passages = batch.passages
                rows = words.index.find(passages.words)
                tokens = np.flatnonzero(
                    (passages.classes == 1) & (words.counts[rows] >= least) & (rows >= 0)
                )
                numbers = batch.numbers[passages.documents[tokens]].tolist()
                for token, row, number in zip(
                    tokens.tolist(), rows[tokens].tolist(), numbers, strict=True
                ):
                    if row not in names:
                        names[row] = passages.string("lemma", token)
                    self.uses[row][number] += 1
        counts = {row: sum(uses.values()) for row, uses in self.uses.items()}
        self.uses = {
            names[row]: uses for row, uses in self.uses.items() if least <= counts[row] <= most
        }
        self.present = round(self.size / CUTS[-1])

    def within(self, word: str, recent: bool) -> dict[int, int]:
        return {n: uses for n, uses in self.uses[word].items() if (n > self.present) == recent}

    def related(self, a: str, b: str) -> bool:
        """Whether the two share documents at more than twice the rate of chance."""
        first, second = self.uses[a].keys(), self.uses[b].keys()
        return len(first & second) > 1 + 2 * len(first) * len(second) / self.size

    def plant(self, kind, share, hosts, guests, rng, least_documents) -> list[Plant]:
        """Pair off words until there are enough plants. Those that are used leave their lists."""
        plants = []
        while hosts and len(plants) < PAIRS:
            host = hosts.pop()
            wanted = sum(self.within(host, kind == "emerged").values()) * share / (1 - share)
            for guest in rng.sample(guests, min(len(guests), 60)):
                offered, plant = (
                    self.within(guest, kind == "emerged"),
                    Plant(kind, share, host, guest),
                )
                uses = 0
                for number in rng.sample(sorted(offered), len(offered)):
                    if uses < wanted and uses + offered[number] <= 1.1 * wanted + 1:
                        uses += offered[number]
                        plant.documents.add(number)
                if (
                    uses >= wanted
                    and len(plant.documents) >= least_documents
                    and not self.related(host, guest)
                ):
                    guests.remove(guest)
                    plants.append(plant)
                    break
        return plants

    def copy(self, target: Path, plants: list[Plant], first: int, last: int) -> None:
        renames = defaultdict(dict)
        for plant in plants:
            for number in plant.documents:
                for ending in ("", "s"):
                    renames[number][(plant.guest + ending).encode()] = (
                        plant.host + ending
                    ).encode()
        store = Store.open(target, create=True)
        with self.store.read() as snapshot:
            for batch in snapshot.batches(range(first + 1, last + 1)):
                for number, version in zip(batch.numbers.tolist(), batch.versions, strict=True):
                    version.id, version.time_ms = str(number), START + number * STEP
                    if number in renames:
                        (parse,) = parses_of([version])
                        split = 4 + token_count(parse) * TOKEN.itemsize
                        strings = [renames[number].get(s, s) for s in parse[split:].split(b"\0")]
                        version.compressed_parse = zstandard.compress(
                            parse[:split] + b"\0".join(strings)
                        )
                with store.write() as writer:
                    writer.apply(batch.versions, pipeline=self.pipeline)


def timed_rebuild(dir: Path, **settings) -> float:
    return cpu(lambda: rebuild(dir, RebuildSettings(**settings)))


def is_planted(plant: Plant, examples) -> bool:
    return 2 * sum(int(example.document) in plant.documents for example in examples) > len(examples)


def stream(text: Text, plants: list[Plant], home: Path) -> Iterator[float]:
    """Let the text arrive in steps. Yields each step's cut before its rebuild."""
    done = 0
    for cut in CUTS:
        last = min(round(text.present * cut), text.size)
        text.copy(home, plants, done, last)
        yield cut
        done = last
        print(f"Rebuild at {cut:.2f} times the text: {timed_rebuild(home):.1f} CPU-s", flush=True)


def events_of(home: Path) -> list:
    with Ledger(Home(home)) as ledger:
        return list(ledger.events().values())


def planted(text: Text, home: Path, rng: random.Random) -> None:
    nouns, plants = rng.sample(sorted(text.uses), len(text.uses)), []
    guests, hosts = nouns[:800], nouns[800:]
    for kind in ("emerged", "faded"):
        offered = list(guests)  # the two kinds draw on different stretches of a guest
        for share in (0.5, 0.2):
            plants += text.plant(kind, share, hosts, offered, rng, 15)
    list(stream(text, plants, home))
    report_plants(events_of(home), plants)


def untouched(text: Text, home: Path, data: Path) -> None:
    gold = [i.context for f in SETS.values() for i in read_labelled(data / "gold" / f).instances]
    full = home.with_name("full")
    for cut in stream(text, [], home):
        if cut == CUTS[1]:
            first = senses_of(Model.open(home), gold)
            shutil.copytree(home, full, ignore=shutil.ignore_patterns("store"))
            (full / "store").symlink_to((home / "store").resolve())
            print(f"A full rebuild at {cut} times: {timed_rebuild(full, full=True):.1f} CPU-s")
        if cut == CUTS[2]:
            judge = Judge(data)
            for name, dir in (("incremental", home), ("full", full)):
                row = judge.row(Model.open(dir).inventory, TagSettings())
                print(f"  {name:12}", ", ".join(f"{key} {row[key]:.3f}" for key in SETS))
    events, last = events_of(home), senses_of(Model.open(home), gold)
    alarms = {e.word for e in events if e.event in ("emerged", "faded") and e.word in text.uses}
    print(f"False alarms: {len(alarms)} of {len(text.uses):,} nouns {sorted(alarms)}")
    print("All events:", dict(Counter(event.event for event in events)))
    report_stability(events, gold, first, last)
    timed_rebuild(home)
    same = fmean(map(str.__eq__, last, senses_of(Model.open(home), gold)))
    print(f"With no new text, {same:.1%} keep their id")


def senses_of(model: Model, contexts: list[Context]) -> list[str]:
    return [annotation.mentions[0].sense or "" for annotation in model.tag_many(contexts)]


def report_plants(events, plants: list[Plant]) -> None:
    by_word = defaultdict(list)
    for event in events:
        if event.event in ("emerged", "faded"):
            by_word[event.word].append(event)
    for kind, share in dict.fromkeys((plant.kind, plant.share) for plant in plants):
        own = [plant for plant in plants if (plant.kind, plant.share) == (kind, share)]
        raised = [[e for e in by_word[plant.host] if e.event == kind] for plant in own]
        right = [
            any(is_planted(p, e.examples) for e in found)
            for p, found in zip(own, raised, strict=True)
        ]
        print(
            f"{kind} at a share of {share}: raised for {fmean(map(bool, raised)):.1%} of "
            f"{len(own)}, with planted examples for {fmean(right):.1%}"
        )


def report_stability(events, gold: list[Context], before: list[str], after: list[str]) -> None:
    leads = defaultdict(set)
    for event in reversed(events):
        for heir in event.into or ():
            leads[event.sense] |= {heir} | leads[heir]
    same = [a == b for a, b in zip(before, after, strict=True)]
    led = [a == b or b in leads[a] for a, b in zip(before, after, strict=True)]
    print(f"Of {len(gold):,} gold contexts, {fmean(same):.1%} keep their id")
    print(f"  and {fmean(led):.1%} keep it or get an heir's")
    by_word = defaultdict(list)
    for context, pair in zip(gold, zip(same, led, strict=True), strict=True):
        by_word[context.word].append(pair)
    means = np.mean([np.mean(pairs, axis=0) for pairs in by_word.values()], axis=0)
    print(f"  as a mean over words: {means[0]:.1%} and {means[1]:.1%}")


def small(store: Path, work: Path, seed: int) -> None:
    """A tenth of the corpus, and rare nouns: do planted senses top `changes --before --after`?"""
    size = Store.open(store).totals().documents // 10
    text, rng = Text(store, size, 50, 300), random.Random(seed)
    nouns = rng.sample(sorted(text.uses), len(text.uses))
    end, start = (from_ms(START + (text.present + n) * STEP).isoformat() for n in (0, 1))
    for kind, changes in (("emerged", ("emerged", "rose")), ("faded", ("faded", "fell"))):
        for share in (0.5, 0.2):
            plants = text.plant(kind, share, nouns[:1500], nouns[1500:], rng, 3)
            home = work / f"small-{kind}-{share}"
            text.copy(home, plants, 0, size)
            rebuild(home)
            ranked = Corpus.open(home).compare(f"..{end}", f"{start}..", limit=None, earliest=False)
            words = dict.fromkeys(
                c.word for c in ranked if c.change in changes and c.word in text.uses
            )
            hosts, top = {plant.host for plant in plants}, list(words)
            shares = ", ".join(
                f"{fmean(w in hosts for w in top[:n]):.0%} of the top {n}" for n in (20, 50, 150)
            )
            print(
                f"3M words, {len(plants)} {kind} at {share} among {len(nouns):,} nouns: {shares}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "store", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True)
    if {"planted", "untouched"} & set(arguments.parts):
        text = Text(arguments.store, None, 600, 3000)
    if "planted" in arguments.parts:
        planted(text, arguments.work / "planted", random.Random(arguments.seed))
    if "untouched" in arguments.parts:
        untouched(text, arguments.work / "untouched", arguments.data)
    if "small" in arguments.parts:
        small(arguments.store, arguments.work, arguments.seed)


if __name__ == "__main__":
    main()
