"""Whether a taught sense has emerged or faded in the stored uses."""

import numpy as np

from sensestream.core.arrays import Array, Floats
from sensestream.core.change.dated import DatedUses, from_the_start
from sensestream.core.model.induced import Change, Periods
from sensestream.core.store.quoting import Quoter
from .summaries import quote_places

_WANTED = 6
"""A user has asked for this sense, so its news counts as much as that of a new meaning."""


def taught_changes(
    places: Array, probabilities: Floats, periods: Periods, quoter: Quoter
) -> list[Change]:
    """`places` are those of the stored uses, which have these `probabilities` of each sense."""
    documents, order = places["document"], np.argsort(places["document"]["rank"], kind="stable")
    original = np.zeros(len(places), np.bool_)
    original[order[np.unique(places["sentence_id"][order], return_index=True)[1]]] = True
    uses = DatedUses(periods, documents, original)
    if not uses.counted.any():
        return []
    labels, confidences = probabilities.argmax(axis=1), probabilities.max(axis=1)
    changes = uses.sense_changes(
        labels, confidences > 0.5, uses.documents(uses.counted), periods.sizes
    )
    for change in changes:
        examples = from_the_start(change.uses, confidences, places["segment"], documents["time"])
        change.examples = quote_places(places[examples], quoter)
        if change.kind == "emerged":
            change.nature, change.score = "meaning", _WANTED * change.score
    return changes
