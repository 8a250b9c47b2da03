"""Documents that a user's own spaCy pipeline has parsed, as if we had parsed them."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from sensestream.core.arrays import Array, bounds_of
from sensestream.core.errors import UsageError
from .cleaning import split_passages
from .packing import Lexicon
from .passages import Passages
from .repairs import Repairs
from .tokens import doc_tokens, mark_starts


def passages_of(docs: Sequence[Doc]) -> Passages:
    lexicon = Lexicon()
    repairs = Repairs(lexicon)
    parts = [_tokens(doc, lexicon, repairs) for doc in docs]
    return Passages.unpack(lexicon.pack(np.concatenate(parts), bounds_of(list(map(len, parts)))))


def _tokens(doc: Doc, lexicon: Lexicon, repairs: Repairs) -> Array:
    """As our own parser would give them: in paragraphs, and with no whitespace among them."""
    if not (doc.has_annotation("DEP") and doc.has_annotation("POS")):
        raise UsageError(
            'The "sensestream" component needs parts of speech and a parse. Add it last, to a '
            "pipeline such as en_core_web_sm."
        )
    tokens = doc_tokens([doc], lexicon)
    kept = np.array([not token.is_space for token in doc], np.bool_)
    heads = np.arange(len(tokens)) + tokens["head"]
    for orphan in np.flatnonzero(kept & ~kept[heads]).tolist():
        heads[orphan] = next((t.i for t in doc[orphan].ancestors if not t.is_space), orphan)
    tokens = tokens[kept]
    tokens["head"] = (np.cumsum(kept) - 1)[heads[kept]] - np.arange(len(tokens))
    if doc.lang_ == "en":
        tokens = repairs.apply(tokens)[0]
    starts = [
        passage.offset + (0 if passage.spans is None else passage.spans[0, 0])
        for passage in split_passages(doc.text, english=False)
    ]
    firsts = np.searchsorted(tokens["start"], [0, *starts[1:]])
    mark_starts(tokens, firsts[firsts < len(tokens)])
    return tokens
