"""Ego networks and Chinese Whispers against NetworkX with the chinese-whispers package.

    python -m benchmarks.ego FOLDER

FOLDER holds JoSimText's count files. Both sides cluster the same words from a thesaurus in memory.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean

import networkx as nx
import numpy as np
from chinese_whispers import chinese_whispers

from sensestream.core.evaluate.measures import adjusted_rand_index
from sensestream.core.thesaurus.counts import read_counts
from sensestream.core.thesaurus.ego import ego_clusters
from sensestream.core.thesaurus.josimtext import profiles_of
from sensestream.core.thesaurus.settings import ThesaurusSettings
from sensestream.core.thesaurus.similarity import Thesaurus, build_thesaurus

SIZE = 200
Entries = list[list[tuple[int, float]]]
Labels = list[list[int]]


def with_networkx(entries: Entries, word: int, connectivity: int, seed: int) -> list[int]:
    nodes = dict(entries[word][:SIZE])
    graph = nx.Graph()
    graph.add_nodes_from(nodes)
    graph.add_weighted_edges_from(
        (node, other, score)
        for node in nodes
        for other, score in entries[node][:connectivity]
        if other in nodes
    )
    chinese_whispers(graph, weighting="top", iterations=20, seed=seed)
    return [graph.nodes[node]["label"] for node in nodes]


def timed(cluster: Callable[[int], list[int]], words: Sequence[int]) -> tuple[float, Labels]:
    """Milliseconds of CPU a word, and the clusters."""
    cluster(words[0])
    start = time.process_time()
    labels = [cluster(word) for word in words]
    return (time.process_time() - start) * 1000 / len(words), labels


def compare(thesaurus: Thesaurus, entries: Entries, words: list[int], connectivity: int) -> None:
    def ours(word: int) -> list[int]:
        labels = ego_clusters(thesaurus, word, size=SIZE, connectivity=connectivity, seed=0)
        return list(labels.tolist())

    our_time, labels = timed(ours, words)
    their_time, theirs = timed(lambda word: with_networkx(entries, word, connectivity, 0), words)
    _, again = timed(lambda word: with_networkx(entries, word, connectivity, 1), words)
    print(
        f"N = {SIZE}, n = {connectivity}: {our_time:.3f} ms a word against {their_time:.1f} ms, "
        f"{their_time / our_time:.0f} times as fast. Adjusted Rand index with the package: "
        f"{mean(map(adjusted_rand_index, labels, theirs)):.2f}; between two of its own seeds: "
        f"{mean(map(adjusted_rand_index, again, theirs)):.2f}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--words", type=int, default=100)
    arguments = parser.parse_args()
    settings = ThesaurusSettings()
    counts = read_counts(arguments.folder, min_count=settings.min_count)
    thesaurus = build_thesaurus(profiles_of(counts, settings), neighbours=SIZE)
    entries = [
        list(zip(*(column.tolist() for column in thesaurus.entry(word)), strict=True))
        for word in range(len(thesaurus.bounds) - 1)
    ]
    full = np.flatnonzero(np.diff(thesaurus.bounds) == SIZE)
    words = np.random.default_rng(0).permutation(full)[: arguments.words].tolist()
    for connectivity in (200, 20):
        compare(thesaurus, entries, words, connectivity)


if __name__ == "__main__":
    main()
