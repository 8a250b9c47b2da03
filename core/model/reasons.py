"""An honest word on a model made from too little text."""

import numpy as np

from sensestream.core.model.inventory import Inventory, about

_GOAL = 100
_LISTED = 30


def too_little_text(inventory: Inventory) -> str:
    """Which words have enough uses, and about how much more text a hundred would take."""
    counts, needed = inventory.counts, inventory.basis.settings["min_uses"]
    known = np.flatnonzero(np.diff(inventory.sense_bounds))
    names = [inventory.name(row) for row in known[np.argsort(-counts[known])][:_LISTED]]
    said = f"Only these have enough: {', '.join(names)}." if names else "None has enough."
    nouns = np.sort(counts[inventory.ids & np.uint64(3) == 1])[::-1]
    count = int(nouns[_GOAL - 1]) if len(nouns) >= _GOAL else 0.5
    advice = "The text repeats itself; what is needed is more varied text."
    if count < needed:
        more = max(about(inventory.basis.tokens * (needed / count - 1)), 20_000)
        advice = f"For {_GOAL} words, learn about {more:,} more words of such text."
    return f"A word needs {needed} uses in different sentences to get senses. {said} {advice}"
