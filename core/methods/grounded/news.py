"""What has changed in one word's uses, and the new usages that deserve to be senses for it."""

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, unit
from sensestream.core.change.dated import DatedUses
from sensestream.core.change.scanning import Rise
from sensestream.core.messages import Nature
from sensestream.core.model.induced import Change
from .clustering import without_gaps
from .continuity import PreviousTags
from .merging import likeness_of_groups, varied
from .uses import WordUses

_CLEARLY, _STILL = 16.0, 6.0
"""How strong a fine cluster's rise must be to make it a sense, and a sense's to keep it one."""
_MOST_A_REBUILD, _SAME_USAGE, _LEAST_LEFT = 2, 0.5, 10
_WORTH_A_SCAN, _NEWSWORTHY = 3.5, 20
_SAME_SLOTS, _ONE_PHRASE, _NAMES = 0.75, 0.6, 0.6
_WEIGHTS: dict[Nature, float] = {"meaning": 6, "phrase": 4, "topic": 1, "name": 0.5}
"""A sense is counted in a sample and within its word, so it shows less strongly than a word."""


def with_new_usages(
    word: WordUses, points: Floats, labels: Ints, fine: Mask, earlier: PreviousTags | None
) -> Ints:
    """A fine cluster that takes off within its sense becomes one, however near it lies, unless it
    is only a topic. `fine` is (clusters, uses), and they may overlap."""
    if not (dated := word.dated):
        return labels
    labels = labels.copy()
    if earlier and earlier.binding:  # those that were set apart before stay so
        for own in earlier.labels == np.arange(earlier.senses)[:, None]:
            sense = labels == np.bincount(labels[own], minlength=1).argmax()
            if 2 * own.sum() < sense.sum() and dated.rises(own & sense, sense, _STILL):
                labels[own & sense] = labels.max() + 1
    for _ in range(_MOST_A_REBUILD):
        if (usage := _new_usage(word, dated, points, labels, fine)) is None:
            break
        labels[usage] = labels.max() + 1
    return without_gaps(labels)


def _new_usage(
    word: WordUses, dated: DatedUses, points: Floats, labels: Ints, fine: Mask
) -> Mask | None:
    risen: list[tuple[Rise, int, Mask]] = []
    for own in fine[dated.lateness(fine, labels) > _WORTH_A_SCAN]:
        sense = int(np.bincount(labels[own], minlength=1).argmax())
        within = labels == sense
        risen += [
            (rise, sense, own & within) for rise in dated.rises(own & within, within, _CLEARLY)[:1]
        ]
    risen.sort(key=lambda found: -found[0].strength)
    while risen:
        rise, sense, first = risen[0]
        within = labels == sense
        old = within & dated.within(0, rise.began)
        offsets = np.array([points[own].mean(axis=0) for _, _, own in risen]) - points[old].mean(
            axis=0
        )
        alike = (unit(offsets) @ unit(offsets[0]) >= _SAME_USAGE) & [
            at == sense for _, at, _ in risen
        ]
        alike[0] = True
        votes = np.sum(
            [own for (_, _, own), joins in zip(risen, alike, strict=True) if joins], axis=0
        )
        usage = first | (2 * votes >= votes.max()) & (votes > 0)
        trial = np.where(usage, labels.max() + 1, labels)
        if (within & ~usage).sum() >= _LEAST_LEFT and varied(trial, word.hints)[-1]:
            trial = without_gaps(trial)
            for change in _sense_changes(word, dated, trial, dated.counted):
                if (
                    change.sense == trial.max()
                    and change.kind == "emerged"
                    and change.score >= _NEWSWORTHY
                ):
                    return np.asarray(usage)
        risen = [found for found, joins in zip(risen, alike, strict=True) if not joins]
    return None


def changes_of(word: WordUses, labels: Ints, clear: Mask) -> list[Change]:
    """The `clear` uses leave no doubt of their sense."""
    timeline = word.sample.timeline
    rises = timeline.rises(word.word) if timeline else []
    if not (timeline and (rises or labels.any()) and (dated := word.dated)):
        return []
    surges = (timeline.change(word.word, rise, dated, labels) for rise in rises)
    of_senses = _sense_changes(word, dated, labels, clear) if labels.any() else []
    return [*filter(None, surges), *of_senses]


def _sense_changes(word: WordUses, dated: DatedUses, labels: Ints, clear: Mask) -> list[Change]:
    timeline = word.sample.timeline
    assert timeline is not None
    changes = dated.sense_changes(labels, clear, timeline.documents[word.word], timeline.volumes)
    for change in changes:
        if change.kind == "emerged":
            alike, records = _likeness_to_earlier(word, dated, change), word.records[change.uses]
            again = (np.unique(records["segment"], return_counts=True)[1] > 1).mean()
            change.nature = _nature(records, alike)
            change.score *= (
                _WEIGHTS[change.nature] * max(1 - alike, 0.05) * timeline.dwelling(again)
            )
    return changes


def _likeness_to_earlier(word: WordUses, dated: DatedUses, change: Change) -> float:
    """Of the new uses to all the word's earlier ones, by their places in the sentence. Little text
    makes all places look alike, so uses that are opposed as a whole are unlike in any case."""
    groups = np.zeros((2, len(word.records)), np.float32)
    groups[0], groups[1, change.uses] = dated.before(change.since), 1
    by_slots = float(likeness_of_groups(groups, word.slot_vectors)[0, 1])
    return min(by_slots, 1 + float(likeness_of_groups(groups, word.sharp)[0, 1]))


def _nature(records: Array, alike: float) -> Nature:
    """A new topic changes the words around a use. A new meaning changes its slots too."""
    if records["in_name"].mean() >= _NAMES:
        return "name"
    if alike >= _SAME_SLOTS:
        return "topic"
    partners = records["around"]["partners"]
    commonest = np.unique(partners[partners > 0], return_counts=True)[1].max(initial=0)
    return "phrase" if commonest >= _ONE_PHRASE * len(records) else "meaning"
