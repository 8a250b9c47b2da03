"""The default method: the thesaurus proposes and names senses, and a word's own uses decide."""

from collections.abc import Callable

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints
from sensestream.core.messages import Example, Sense
from sensestream.core.model.inventory import Inventory
from sensestream.core.paper.settings import ThesaurusSettings
from sensestream.core.progress import Progress
from sensestream.core.senses.clustering import MERGE_ABOVE
from sensestream.core.senses.evidence import Evidence, gather
from sensestream.core.senses.examples import Quoter
from sensestream.core.senses.factoring import unit
from sensestream.core.senses.induced import Induced, Trend, WordSenses
from sensestream.core.senses.naming import Namer
from sensestream.core.senses.neighbours import thesaurus_of
from sensestream.core.senses.sampling import Sample
from sensestream.core.senses.settings import RebuildSettings
from sensestream.core.senses.staleness import MADE
from sensestream.core.senses.tables import Tables
from sensestream.core.senses.word import Findings, Past, induce_word
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.versions import from_ms
from sensestream.core.text.passages import CLASS_BITS
from sensestream.core.thesaurus.ego import ego_clusters
from sensestream.core.thesaurus.similarity import Thesaurus

_NEIGHBOURS, _CONNECTIVITY, _LEAST_SEED = 60, 10, 3
_SMALL = 1_000_000
"""In a store of fewer tokens, a feature seen once still counts for the thesaurus."""


def induce(
    snapshot: Snapshot, settings: RebuildSettings, previous: Inventory | None, progress: Progress
) -> Induced:
    """Time is linear in the tokens of the store plus the uses that are drawn."""
    evidence = gather(snapshot, settings, previous, progress)  # 1. uses, and a space for them
    vocabulary, carried = evidence.vocabulary, evidence.carried
    with progress.stage("Building the thesaurus"):  # 2. neighbours
        least = 2 if snapshot.totals.tokens >= _SMALL else 1
        thesaurus = thesaurus_of(
            snapshot,
            vocabulary,
            evidence.eligible & np.array([bool(lemma) for lemma in vocabulary.lemmas], np.bool_),
            ThesaurusSettings(min_count=least, neighbours=_NEIGHBOURS),
            extra=evidence.sample.phrase_features,
            cosine=True,
        )
    found = _cluster_words(evidence, thesaurus, settings, progress)  # 3. senses

    kept = (
        {row: int(carried.rows[row]) for row in np.flatnonzero(evidence.kept).tolist()}
        if carried
        else {}
    )
    parts = {row: findings.table for row, findings in found.items()}
    shares = {row: findings.shares for row, findings in found.items()}
    made = np.zeros(len(vocabulary), MADE)
    made["numbered"], made["count"] = snapshot.totals.numbered, vocabulary.counts
    if carried:
        made[evidence.kept] = carried.made[evidence.kept]
        old_shares, bounds = (
            carried.inventory.folder["senses.shares"],
            carried.inventory.sense_bounds,
        )
        parts |= {row: carried.tables.of(old) for row, old in kept.items()}
        shares |= {row: old_shares[bounds[old] : bounds[old + 1]] for row, old in kept.items()}
    tables = Tables.join(evidence.space, parts, len(vocabulary))
    all_shares = np.concatenate([np.empty(0), *(shares[row] for row in sorted(shares))])

    with progress.stage("Naming senses", len(found)) as advance:  # 4. labels and examples
        namer = Namer(vocabulary, thesaurus, tables, all_shares, evidence.sample.kinds)
        quotes = _quote(snapshot, evidence.sample, found)
        words = {}
        for row in list(found):
            words[row] = _describe(row, found.pop(row), evidence, namer, quotes.__getitem__)
            advance(1)
    same_space = carried is not None and evidence.space is carried.tables.space
    arrays = {
        **(
            carried.inventory.folder.parts("space.")
            if carried and same_space
            else evidence.space.parts()
        ),
        **tables.parts(),
        "grounded.made": made,
        "grounded.epoch": evidence.epoch.array(),
        "grounded.repeats": evidence.repeats.sentences,
        "grounded.keepers": evidence.repeats.keepers,
    }
    thesaurus = thesaurus._replace(scores=thesaurus.scores.astype(np.float16))
    return Induced(vocabulary, thesaurus, words, arrays, kept)


def _cluster_words(
    evidence: Evidence, thesaurus: Thesaurus, settings: RebuildSettings, progress: Progress
) -> dict[int, Findings]:
    sample, space, ids = evidence.sample, evidence.space, evidence.vocabulary.ids
    lemma_rows = space.lemma_index.find(ids & ~CLASS_BITS)
    past_of, sizes = _past(evidence), sample.sizes()
    enough = (sample.totals.sum(axis=1) >= settings.min_uses) & (sizes > settings.min_uses // 2)
    found = {}
    with progress.stage("Finding senses", int(sizes[enough].sum())) as advance:
        for word in np.flatnonzero(enough).tolist():
            advance(sizes[word])
            seeds = np.empty((0, space.width), np.float32)
            if settings.ego_seeds:
                seeds = _ego_seeds(word, thesaurus, evidence, lemma_rows, settings.seed)
            rng = np.random.default_rng([settings.seed, int(ids[word])])
            merge_above = MERGE_ABOVE[settings.granularity]
            found[word] = induce_word(
                space, sample, word, int(lemma_rows[word]), seeds, past_of(word), merge_above, rng
            )
    return found


def _ego_seeds(
    word: int, thesaurus: Thesaurus, evidence: Evidence, lemma_rows: Ints, seed: int
) -> Floats:
    """The mean vector of each cluster of the word's ego network."""
    rows = lemma_rows[thesaurus.entry(word)[0]]
    labels = ego_clusters(thesaurus, word, size=_NEIGHBOURS, connectivity=_CONNECTIVITY, seed=seed)
    members = labels[rows >= 0] == np.arange(labels.max(initial=0) + 1)[:, None]
    members = members[members.sum(axis=1) >= _LEAST_SEED].astype(np.float32)
    return unit(members @ unit(evidence.space.lemmas.rows(rows[rows >= 0])))


def _past(evidence: Evidence) -> Callable[[int], Past | None]:
    """Spaces differ between models, so the previous model tags the new sample in its own."""
    carried, sample = evidence.carried, evidence.sample
    if carried is None:
        return lambda word: None
    tables, had_senses = carried.tables, carried.had_senses
    index, basis = tables.space.lemma_index, carried.inventory.basis
    stream = np.append(index.find(evidence.space.lemma_ids), np.int32(-1))[sample.stream]
    own = index.find(evidence.vocabulary.ids & ~CLASS_BITS)
    known = sample.documents["number"] <= basis.numbered
    known |= basis.origin != evidence.epoch.origin  # in another store, numbers tell nothing

    def past(word: int) -> Past | None:
        if not had_senses[word]:
            return None
        records, row = sample.of(word), carried.rows[word]
        senses, labels = (
            int(np.diff(tables.bounds[row : row + 2, 0])[0]),
            np.zeros(len(records), np.int64),
        )
        if senses > 1:
            rows = np.full(len(records), row)
            uses = tables.describe(stream, records["context"], rows, int(own[word]))
            labels = tables.probabilities(uses, rows)[1]
        return Past(labels, senses, known[records["document"]])

    return past


def _quote(snapshot: Snapshot, sample: Sample, found: dict[int, Findings]) -> dict[int, Example]:
    """The chosen uses as examples, read a document at a time."""
    chosen = [a.ravel() for f in found.values() for a in (f.examples, *f.witnesses.values())]
    rows = np.setdiff1d(np.concatenate([[-1], *chosen]), [-1]).astype(np.int64)
    rows = rows[np.argsort(sample.uses["document"][rows], kind="stable")]
    uses: Array = sample.uses[rows]
    start = uses["start"].astype(np.int64)
    end = start + uses["length"]
    columns = (
        rows,
        sample.documents["number"][uses["document"]],
        start,
        end,
        start - uses["lead"],
        end + uses["trail"],
    )
    quote = Quoter(snapshot).quote
    return {
        row: quote(number, (a, b), (before, after))
        for row, number, a, b, before, after in zip(*(c.tolist() for c in columns), strict=True)
    }


def _describe(
    row: int, findings: Findings, evidence: Evidence, namer: Namer, quote: Callable[[int], Example]
) -> WordSenses:
    word = evidence.vocabulary.name(row)

    def quoted(rows: Ints) -> list[Example]:
        return [quote(use) for use in rows.tolist() if use >= 0]

    named = zip(
        namer.name(row, findings.clues), findings.shares.tolist(), findings.examples, strict=True
    )
    senses = [
        Sense(
            "", word, name.label, round(share, 4), name.clues, name.related, quoted(rows), name.is_a
        )
        for name, share, rows in named
    ]
    trend = None
    if findings.witnesses and evidence.since is not None:
        examples = {sense: quoted(rows) for sense, rows in findings.witnesses.items()}
        counts = findings.uses, findings.documents, findings.of_documents
        trend = Trend(from_ms(evidence.since), *counts, examples)
    return WordSenses(senses, findings.overlap, findings.documents.sum(axis=0), trend)
