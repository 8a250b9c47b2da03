"""What a user should know to read a model rightly: why it says little, and what shares mean."""

import numpy as np

from sensestream.core.messages import Sense
from sensestream.core.methods.registry import method_of
from sensestream.core.model.inventory import Inventory, roughly
from sensestream.core.text.words import NOUN

_GOAL = 100
_LISTED = 30
_AMPLE = 100


def why_one(inventory: Inventory, word: str) -> str:
    row = inventory.row(word)
    if row in inventory.renamed and inventory.induced.sizes[row] > 1:
        return "One sense: its induced senses were merged."
    if (count := int(inventory.counts[row])) < _AMPLE:
        return f"One sense: in {count:,} uses, a second would not yet stand out from chance."
    return f"One sense: its {count:,} uses are alike. A finer rebuild may tell more apart."


def what_shares_measure(inventory: Inventory, word: str) -> str:
    method = method_of(inventory.notice)
    if not method or inventory.row(word) in inventory.taught:
        return "Shares are of the uses that were read to teach it, at most 8 from one place."
    return method.shares


def which_method(inventory: Inventory, sense: Sense) -> str:
    """Empty unless the model mixes two."""
    if inventory.notice.method != "contextual" or inventory.row(sense.word) in inventory.taught:
        return ""
    if sense.contextual:
        return "This word is contextual: a pretrained encoder tells its senses apart."
    return "This word is grounded until a rebuild gives it its turn. --watch does so at once."


def too_little_text(inventory: Inventory) -> str:
    """Which words have enough uses, and about how much more text a hundred would take."""
    counts, needed = inventory.counts, inventory.provenance.settings["min_uses"]
    known = np.flatnonzero(inventory.sizes)
    names = [inventory.name(row) for row in known[np.argsort(-counts[known])][:_LISTED]]
    said = f"Only these have enough: {', '.join(names)}." if names else "None has enough."
    nouns = np.sort(counts[inventory.ids & np.uint64(3) == NOUN])[::-1]
    count = int(nouns[_GOAL - 1]) if len(nouns) >= _GOAL else 0.5
    advice = "The text repeats itself; what is needed is more varied text."
    if count < needed:
        more = max(roughly(inventory.provenance.tokens * (needed / count - 1)), 20_000)
        advice = f"For {_GOAL} words, learn about {more:,} more words of such text."
    return f"A word needs {needed} uses in different sentences to get senses. {said} {advice}"
