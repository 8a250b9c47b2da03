"""A text with sense ids in the place of its words, for a search index or word2vec."""

import re

from sensestream.core.messages import Annotation

_LETTERS = r"\w\u0300-\u036f\u0900-\u0dff"
_SPLITS = re.compile(f"[^{_LETTERS}]")
_TOKEN = re.compile(
    rf"[a-z]{{3,9}}://\S+|[{_LETTERS}]+(?:(?:[-'’.@]|(?<=\d)[,:](?=\d))[{_LETTERS}]+)*|\S"
)


def as_token(sense: str) -> str:
    """`bass_2`, `hot_dog_1` or `bank_v_1`: tokenizers would split the id itself."""
    return _SPLITS.sub("_", sense)


def inline(text: str, annotation: Annotation) -> str:
    """With a space between any two tokens, punctuation too, since word2vec splits only there.

    A mention with no sense stays as it was written.
    """
    pieces, done = [], 0
    for mention in sorted(annotation.mentions, key=lambda mention: mention.span):
        if mention.sense and mention.span[0] >= done:
            pieces += [text[done : mention.span[0]], as_token(mention.sense)]
            done = mention.span[1]
    lines = " ".join([*pieces, text[done:]]).split("\n")
    return "\n".join(" ".join(_TOKEN.findall(line)) for line in lines)
