"""The default method: the thesaurus proposes and names senses, and a word's own uses decide."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, unit
from sensestream.core.messages import Example, Sense
from sensestream.core.model.files import ModelFiles
from sensestream.core.model.induced import Induced, InductionJob, WordSenses
from sensestream.core.parallel import in_processes
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.thesaurus.ego import ego_clusters
from sensestream.core.thesaurus.from_store import thesaurus_of
from sensestream.core.thesaurus.settings import ThesaurusSettings
from sensestream.core.thesaurus.similarity import Thesaurus
from .clustering import SHIFTS
from .continuity import PreviousTagger
from .inputs import Inputs, read_inputs
from .naming import Namer
from .sampling import Sample
from .settings import GroundedSettings
from .space import PREFIX
from .staleness import CLUSTERED_AT, RebuildState
from .tables import SenseTables
from .uses import WordUses
from .word import Findings, cluster_uses, summarise

_NEIGHBOURS, _CONNECTIVITY, _LEAST_SEED = 60, 10, 3
_OUTGROWN, _AMPLE = 3, 3000
_SMALL = 1_000_000
"""In a store of fewer tokens, a feature seen once still counts for the thesaurus."""


def induce_grounded(job: InductionJob, settings: GroundedSettings) -> Induced:
    """Time is linear in the tokens of the store plus the uses that are drawn."""
    return induce_rest(read_inputs(job, settings), job, settings, {})  # 1. uses, and their space


def induce_rest(
    inputs: Inputs, job: InductionJob, settings: GroundedSettings, found: dict[int, Findings]
) -> Induced:
    """Find the senses of the words that are neither kept nor `found` already, and name them all."""
    vocabulary, previous, progress = inputs.vocabulary, inputs.previous, job.progress
    with progress.stage("Building the thesaurus"):  # 2. neighbours
        thesaurus = _thesaurus(job.snapshot, inputs)
    waiting = inputs.ample(settings.min_uses) & ~inputs.kept
    waiting[list(found)] = False
    found |= _cluster_words(waiting, inputs, thesaurus, job, settings)  # 3. senses

    kept, parts = {}, {row: findings.table for row, findings in found.items()}
    shares = {row: findings.shares for row, findings in found.items()}
    if previous:
        for row in np.flatnonzero(inputs.kept).tolist():
            old = kept[row] = int(previous.rows[row])
            parts[row] = previous.tables.of(old)
            shares[row] = previous.inventory.entry(old).priors()
    tables = SenseTables.join(inputs.space, parts, len(vocabulary))

    with progress.stage("Naming senses", len(found)) as advance:  # 4. labels and examples
        all_shares = np.concatenate([np.empty(0), *(shares[row] for row in sorted(shares))])
        namer = Namer(vocabulary, thesaurus, tables, all_shares, inputs.sample.kinds)
        rows, *places = _places_of_examples(inputs.sample, found.values())
        phrases = _places_of_phrases(inputs.sample, (found[row] for row in sorted(found)))
        del inputs.sample  # it is most of the memory, which the senses' text needs next
        quotes = dict(zip(rows.tolist(), job.quoter.quote_all(*places), strict=True))
        words, written = {}, iter(job.quoter.texts(*phrases))
        named = dict(in_processes(lambda row: namer.name(row, found[row].clues), list(found)))
        for row in sorted(found):
            words[row] = _describe(named[row], found.pop(row), quotes, written)
            advance(1)
    repeats, keepers = inputs.repeats
    state = RebuildState.pack(
        clustered_at=_clustered_at(inputs, job)[0],
        epoch=inputs.epoch,
        repeats=repeats,
        keepers=keepers,
    )
    arrays: dict[str, Array | ModelFiles] = {**inputs.space.parts(), **tables.parts(), **state}
    if previous and inputs.space is previous.tables.space:
        arrays |= previous.inventory.arrays.parts(PREFIX)
    thesaurus = thesaurus._replace(scores=thesaurus.scores.astype(np.float16))
    return Induced(vocabulary, thesaurus, words, arrays, kept)


def _thesaurus(snapshot: Snapshot, inputs: Inputs) -> Thesaurus:
    named = np.array([bool(lemma) for lemma in inputs.vocabulary.lemmas], np.bool_)
    least = 2 if snapshot.totals.tokens >= _SMALL else 1
    return thesaurus_of(
        snapshot,
        inputs.vocabulary,
        inputs.eligible & named,
        ThesaurusSettings(min_count=least, neighbours=_NEIGHBOURS),
        extra=inputs.sample.phrase_features,
        cosine=True,
    )


def _clustered_at(inputs: Inputs, job: InductionJob) -> tuple[Array, Mask]:
    """A CLUSTERED_AT for each word, and whether its old senses bind it. New settings or rules free
    it, as do three to six times the uses, unless its sample was full."""
    counts, previous = inputs.vocabulary.counts, inputs.previous
    clustered_at, bound = np.zeros(len(counts), CLUSTERED_AT), np.zeros(len(counts), np.bool_)
    clustered_at["count"] = clustered_at["settled"] = counts
    clustered_at["numbered"] = job.snapshot.totals.numbered
    if previous and job.same_settings and previous.sampling == inputs.epoch.sampling:
        old = previous.clustered_at
        settled = old["settled"].astype(np.int64)
        # Each word at a growth of its own, so that no one rebuild redoes them all.
        growth = _OUTGROWN * 2 ** ((inputs.vocabulary.ids >> np.uint64(54)) / 1024)
        bound = previous.had_senses & ((counts < growth * settled) | (settled >= _AMPLE))
        clustered_at["settled"][bound] = old["settled"][bound]
        clustered_at[inputs.kept] = old[inputs.kept]
    return clustered_at, bound


def previous_tagger(inputs: Inputs, job: InductionJob) -> PreviousTagger | None:
    return inputs.previous and PreviousTagger(
        inputs, inputs.previous, _clustered_at(inputs, job)[1]
    )


def _cluster_words(
    wanted: Mask,
    inputs: Inputs,
    thesaurus: Thesaurus,
    job: InductionJob,
    settings: GroundedSettings,
) -> dict[int, Findings]:
    tagger, sizes, found = previous_tagger(inputs, job), inputs.sample.sizes(), {}
    shift = SHIFTS[settings.granularity]

    def findings_of(word: int) -> Findings:
        seeds = np.empty((0, inputs.space.width), np.float32)
        if settings.ego_seeds:
            seeds = _ego_seeds(word, thesaurus, inputs, settings.seed)
        uses = WordUses(word, inputs)
        rng = np.random.default_rng([settings.seed, int(inputs.vocabulary.ids[word])])
        earlier = tagger.of(word, uses.records) if tagger else None
        labels = cluster_uses(uses, ego_seeds=seeds, earlier=earlier, shift=shift, rng=rng)
        return summarise(uses, labels, earlier=earlier, rng=rng)

    largest_first = sorted(np.flatnonzero(wanted).tolist(), key=lambda word: -sizes[word])
    with job.progress.stage("Finding senses", int(sizes[wanted].sum())) as advance:
        for word, findings in in_processes(findings_of, largest_first):
            found[word] = findings
            advance(int(sizes[word]))
    return found


def _ego_seeds(word: int, thesaurus: Thesaurus, inputs: Inputs, seed: int) -> Floats:
    """The mean vector of each cluster of the word's ego network."""
    rows = inputs.lemma_rows[thesaurus.entry(word)[0]]
    labels = ego_clusters(thesaurus, word, size=_NEIGHBOURS, connectivity=_CONNECTIVITY, seed=seed)
    members = labels[rows >= 0] == np.arange(labels.max(initial=0) + 1)[:, None]
    members = members[members.sum(axis=1) >= _LEAST_SEED].astype(np.float32)
    return unit(members @ unit(inputs.space.lemmas.rows(rows[rows >= 0])))


def _places_of_examples(sample: Sample, found: Iterable[Findings]) -> tuple[Ints, ...]:
    """The chosen uses' rows, documents, spans and sentences."""
    chosen = [np.array([-1])]
    for findings in found:
        chosen += [findings.examples.ravel(), *(change.uses for change in findings.changes)]
    rows = np.unique(np.concatenate(chosen))[1:]
    uses: Array = sample.uses[rows]
    spans = _spans(uses)
    sentences = spans + np.column_stack([uses["lead"], uses["trail"]]) * [-1, 1]
    return rows, sample.segments["number"][uses["segment"]], spans, sentences


def _places_of_phrases(sample: Sample, found: Iterable[Findings]) -> tuple[Ints, Ints]:
    """Their documents and spans."""
    typical = [findings.phrases for findings in found]
    uses = sample.uses[np.concatenate([np.empty(0, np.int64), *(own.uses for own in typical)])]
    reach = np.vstack([np.empty((0, 2), np.int64), *(own.reach for own in typical)])
    return sample.segments["number"][uses["segment"]], _spans(uses) + reach


def _spans(uses: Array) -> Ints:
    return np.asarray(uses["start"][:, None] + np.outer(uses["length"], [0, 1]))


def _describe(
    senses: list[Sense], findings: Findings, quotes: dict[int, Example], written: Iterator[str]
) -> WordSenses:
    def quoted(rows: Ints) -> list[Example]:
        return [quotes[use] for use in rows.tolist() if use >= 0]

    for sense, share, rows in zip(senses, findings.shares.tolist(), findings.examples, strict=True):
        sense.share, sense.examples = round(share, 4), quoted(rows)
    phrases = findings.phrases.spelt(list(islice(written, len(findings.phrases.uses))), len(senses))
    for sense, own, in_names in zip(senses, phrases, findings.in_names.tolist(), strict=True):
        sense.phrases, sense.in_names = own, in_names
        if in_names:
            sense.label, sense.is_a = f"in names: {', '.join(own[:2]) or sense.label}", None
    for change in findings.changes:
        change.examples = quoted(change.uses)
    return WordSenses(senses, findings.overlap, findings.counts, findings.changes)
