"""From a store's counts to all that the paper's method knows."""

from collections.abc import Iterator

import numpy as np

from sensestream.core.arrays import Array
from sensestream.core.messages import Neighbour, Sense
from sensestream.core.model.induced import Induced, InductionJob, WordSenses
from sensestream.core.store.counting import Table
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.vocabulary import Speller, Vocabulary, count_words
from sensestream.core.text.passages import Passages
from sensestream.core.text.targets import Targets
from sensestream.core.thesaurus.from_store import pairs_of, thesaurus_of, word_totals
from .classifier import NaiveBayes
from .clusters import Clusters, cluster_words
from .examples import Usage, observe
from .settings import PaperSettings
from .tables import SMOOTHING, FeatureTable, feature_table, filler_table, lemma_table

_RELATED = 20
_IN_LABEL = 3


def induce_paper(job: InductionJob, settings: PaperSettings) -> Induced:
    """Any word may be a neighbour; those with `min_uses` get senses."""
    snapshot, progress = job.snapshot, job.progress
    with progress.stage("Thesaurus"):
        vocabulary = count_words(snapshot)
        compared = np.isin(vocabulary.classes, settings.classes)
        by: Table = "trigrams" if settings.thesaurus_features == "trigram" else "dependencies"
        thesaurus = thesaurus_of(snapshot, vocabulary, compared, settings, table=by)
    with progress.stage("Ego networks"):
        wanted = compared & (vocabulary.counts >= settings.min_uses)
        clusters = cluster_words(thesaurus, wanted, settings, seed=settings.seed)
    with progress.stage("Feature tables"):
        speller = Speller(vocabulary)
        text = _read(snapshot, vocabulary, speller)
        parts = _parts(snapshot, text, vocabulary, clusters, settings)
        vocabulary = speller.vocabulary()
    with progress.stage("Examples"):
        usage = observe(snapshot, vocabulary, clusters, NaiveBayes(parts), job.quoter)
        words = dict(_describe(vocabulary, clusters, usage))
    return Induced(vocabulary, thesaurus, words, parts)


def _parts(
    snapshot: Snapshot,
    text: Iterator[Passages],
    vocabulary: Vocabulary,
    clusters: Clusters,
    settings: PaperSettings,
) -> dict[str, Array]:
    """The arrays that the classifier reads."""
    members = np.bincount(clusters.words, minlength=len(vocabulary) + 1) > 0

    def table_of(counts: Table) -> FeatureTable:
        totals = word_totals(snapshot, counts, vocabulary)
        return feature_table(pairs_of(snapshot, counts, vocabulary), totals, members, settings)

    dependencies = table_of("dependencies")
    return {
        **clusters.parts(),
        **dependencies.parts("dependencies"),
        **filler_table(dependencies, text).parts("fillers"),
        **table_of("trigrams").parts("trigrams"),
        **lemma_table(vocabulary.ids, members).parts("lemmas"),
        SMOOTHING: np.array([settings.smoothing]),
    }


def _read(snapshot: Snapshot, vocabulary: Vocabulary, speller: Speller) -> Iterator[Passages]:
    """The store's text, which the speller sees on the way."""
    for batch in snapshot.batches():
        tokens, rows = np.arange(len(batch.passages)), vocabulary.index.find(batch.passages.words)
        speller.read(batch.passages, Targets(tokens, tokens, rows))
        yield batch.passages


def _describe(
    vocabulary: Vocabulary, clusters: Clusters, usage: Usage
) -> Iterator[tuple[int, WordSenses]]:
    names, lemmas = vocabulary.names, vocabulary.lemmas
    shares = clusters.priors(np.arange(len(vocabulary))).round(4).tolist()

    def sense_of(word: int, sense: int) -> Sense:
        own = slice(*clusters.bounds[sense : sense + 2])
        rows = clusters.words[own][:_RELATED].tolist()
        scores = clusters.similarities[own][:_RELATED].tolist()
        return Sense(
            sense="",
            word=names[word],
            label=", ".join(lemmas[row] for row in rows[:_IN_LABEL]),
            share=shares[sense],
            clues=list(dict.fromkeys(lemmas[row] for row in usage.clues.get(sense, ()))),
            related=[Neighbour(names[row], score) for row, score in zip(rows, scores, strict=True)],
            phrases=usage.phrases.get(sense, []),
            examples=usage.examples.get(sense, []),
        )

    for word in np.flatnonzero(np.diff(clusters.senses)).tolist():
        senses = range(*clusters.senses[word : word + 2])
        yield word, WordSenses([sense_of(word, sense) for sense in senses])
