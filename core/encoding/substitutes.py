"""The words that an encoder would put in a use's place (Amrami and Goldberg, 2019)."""

from collections.abc import Sequence

import numpy as np
from scipy.special import erf

from sensestream.core.arrays import Floats, Ints
from .checkpoints import Checkpoint
from .files import HEAD
from .runtime import load_tokenizer


class Substitutes:
    """The language-model head, cut down to those of some words that are one piece each."""

    def __init__(self, checkpoint: Checkpoint, words: Sequence[str], most: int) -> None:
        """Takes the first `most` that it can."""
        folder, pieces = checkpoint.converted(), dict[int, int]()
        tokenizer = load_tokenizer(folder)
        for index, word in enumerate(words):
            for written in (word, word.capitalize()):
                ids = tokenizer.encode(f" {written}", add_special_tokens=False).ids
                if len(ids) == 1 and tokenizer.decode(ids).strip().lower() == word:
                    pieces.setdefault(ids[0], index)
                    break
            if len(pieces) == most:
                break
        self.words: Ints = np.array(list(pieces.values()), np.int64)
        """Each column's place among the given words."""
        with np.load(folder / HEAD) as head:
            self._weight, self._bias, self._gain, self._shift, biases, embeddings = head.values()
        self._biases = biases[list(pieces)]
        self._embeddings = embeddings[list(pieces)].astype(np.float32)

    def scores(self, vectors: Floats) -> Floats:
        """(uses, words): logits."""
        hidden = vectors @ self._weight.T + self._bias
        hidden *= 0.5 + 0.5 * erf(hidden * np.float32(0.5**0.5))
        hidden -= hidden.mean(axis=1, keepdims=True)
        hidden /= hidden.std(axis=1, keepdims=True) + 1e-9
        return np.asarray((hidden * self._gain + self._shift) @ self._embeddings.T + self._biases)
