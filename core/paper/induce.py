"""From a store's counts to all that the paper's method knows."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Mask
from sensestream.core.paper.clusters import Clusters, cluster_words
from sensestream.core.paper.settings import PaperSettings
from sensestream.core.paper.tables import FeatureTable, feature_table, filler_table, lemma_table
from sensestream.core.progress import SILENT, Progress
from sensestream.core.senses.neighbours import pairs_of, thesaurus_of, word_totals
from sensestream.core.senses.vocabulary import Vocabulary
from sensestream.core.store.counting import Table
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.thesaurus.similarity import Thesaurus


class Induced(NamedTuple):
    thesaurus: Thesaurus
    clusters: Clusters
    parts: dict[str, Array]
    """The arrays that `PaperClassifier` reads from a model."""


def induce(
    snapshot: Snapshot,
    vocabulary: Vocabulary,
    wanted: Mask,
    settings: PaperSettings,
    *,
    seed: int,
    progress: Progress = SILENT,
) -> Induced:
    """Senses for the `wanted` words. Any word of their parts of speech may be a neighbour."""
    with progress.stage("Thesaurus"):
        compared = np.isin(vocabulary.classes, vocabulary.classes[wanted])
        by: Table = "trigrams" if settings.thesaurus_features == "trigram" else "dependencies"
        thesaurus = thesaurus_of(snapshot, vocabulary, compared, settings, table=by)
    with progress.stage("Ego networks"):
        clusters = cluster_words(thesaurus, wanted, settings, seed=seed)
    members = np.bincount(clusters.words, minlength=len(vocabulary) + 1) > 0

    def table_of(counts: Table) -> FeatureTable:
        totals = word_totals(snapshot, counts, vocabulary)
        return feature_table(pairs_of(snapshot, counts, vocabulary), totals, members, settings)

    with progress.stage("Feature tables"):
        dependencies = table_of("dependencies")
        text = (batch.passages for batch in snapshot.batches())
        parts = {
            **clusters.parts(),
            **dependencies.parts("dependencies"),
            **filler_table(dependencies, text).parts("fillers"),
            **table_of("trigrams").parts("trigrams"),
            **lemma_table(vocabulary.ids, members).parts("lemmas"),
            "paper.smoothing": np.array([settings.smoothing]),
        }
    return Induced(thesaurus, clusters, parts)
