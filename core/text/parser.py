"""Texts in, packed parses out."""

import gc
import re
import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sensestream.core.arrays import Array, Ints, bounds_of
from sensestream.core.batching import batched
from sensestream.core.errors import UsageError
from .cleaning import Passage, split_passages
from .packing import RECASED, TOKEN, Lexicon
from .pipelines import find_pipeline, pipeline_name, requirements
from .repairs import Repairs
from .settings import DEFAULT_PIPELINE
from .tokens import doc_tokens, mark_starts

_MAX_STRINGS = 300_000
"""spaCy and our memos keep every string they meet, so past this many we start afresh."""
_CHARACTERS_AT_ONCE = 400_000
_FUNCTION_WORD_SHARE = 0.12  # about 0.35 in the right language, 0.05 in another


class Parser:
    """A spaCy pipeline, by the shortcut where that holds. Memory is bounded. Not thread-safe."""

    def __init__(self, pipeline: str | None = None, *, repair: bool = True) -> None:
        """Without `repair`, the tokens and lemmas are the pipeline's own. See `Repairs`."""
        self._repair = repair
        self._folder = find_pipeline(pipeline or DEFAULT_PIPELINE)
        self.pipeline = pipeline_name(self._folder)
        self._load()
        self._blas = ThreadpoolController()

    @property
    def tuned(self) -> bool:
        return self._shortcut is not None

    def _load(self) -> None:
        import spacy  # it takes a second, and much is done without a parser

        from sensestream.core.text.shortcut.pipeline import Shortcut

        try:
            self.nlp = spacy.load(self._folder, exclude=["ner", "senter"])
        except (ImportError, ValueError) as error:  # the second is for an unknown component
            if not (needed := requirements(self._folder)) and isinstance(error, ValueError):
                raise
            fix = f'Run "pip install {shlex.join(needed)}".' if needed else str(error)
            raise UsageError(f"The pipeline {self.pipeline} needs more packages. {fix}") from error
        if "parser" not in self.nlp.pipe_names:
            raise UsageError(f"The pipeline {self.pipeline} has no dependency parser.")
        tokenizer: Any = self.nlp.tokenizer
        if isinstance(tokenizer, spacy.tokenizer.Tokenizer):
            _keep_whole(tokenizer)
        self._lexicon, self._interrupted = Lexicon(), False
        self._english = self.nlp.lang == "en"
        self._repairs = Repairs(self._lexicon) if self._english and self._repair else None
        self._shortcut = Shortcut.checked(self.nlp, self._lexicon)
        if isinstance(tokenizer, spacy.tokenizer.Tokenizer) and not self._shortcut:
            tokenizer.max_cache_size = _MAX_STRINGS

    def parse(self, texts: Sequence[str], *, threads: int = 1) -> list[bytes]:
        """One packed parse a text. Its batch affects nothing but rounding. See `Passages`.

        More `threads` shorten the wait for one long call, where no other process needs the cores.
        """
        chunks = len(self._shortcut.chunks) if self._shortcut else 0
        if self._interrupted or max(len(self.nlp.vocab.strings), chunks // 2) > _MAX_STRINGS:
            self._load()
            gc.collect()  # the old pipeline is full of cycles
        self._interrupted = True  # an error may leave the memos half filled
        split = [list(split_passages(text, english=self._english)) for text in texts]
        passages = [passage for own in split for passage in own]
        parts, sizes = [np.empty(0, TOKEN)], []
        with self._blas.limit(limits=1):
            for batch in batched(passages, lambda passage: len(passage.text), _CHARACTERS_AT_ONCE):
                tokens, lengths = self._tokens(batch, threads)
                parts.append(tokens)
                sizes += lengths.tolist()
        bounds = bounds_of(sizes)[bounds_of([len(own) for own in split])]
        packed = self._lexicon.pack(np.concatenate(parts), bounds)
        self._interrupted = False
        return packed

    def is_foreign(self, texts: Sequence[str]) -> bool:
        """Whether the texts plainly lack the function words of the pipeline's language."""
        words = [word for text in texts[:200] for word in text[:400].lower().split()]
        stop_words = self.nlp.Defaults.stop_words
        if len(words) < 50 or not stop_words:
            return False
        return sum(word in stop_words for word in words) < _FUNCTION_WORD_SHARE * len(words)

    def _tokens(self, passages: list[Passage], threads: int) -> tuple[Array, Ints]:
        texts = [passage.text for passage in passages]
        if self._shortcut:
            tokens, sizes = self._shortcut.tokens(texts, threads)
        else:
            docs = [self.nlp.tokenizer(text) for text in texts]
            sizes = np.array([len(doc) for doc in docs])
            tokens = doc_tokens(self.nlp.pipe(docs, batch_size=64), self._lexicon)
        bounds = bounds_of(sizes)
        if self._repairs:
            tokens, starts = self._repairs.apply(tokens)
            bounds = bounds_of(starts)[bounds]
            sizes = np.diff(bounds)
        for index, passage in enumerate(passages):
            if passage.recased:
                tokens["flags"][bounds[index] : bounds[index + 1]] |= RECASED
            if passage.spans is not None:
                own = tokens[bounds[index] : bounds[index + 1]]
                own["start"] = passage.spans[own["start"], 0]
                own["end"] = passage.spans[own["end"] - 1, 1]
        offsets = np.repeat(np.array([passage.offset for passage in passages], np.uint32), sizes)
        tokens["start"] += offsets
        tokens["end"] += offsets
        mark_starts(tokens, bounds[:-1])
        return tokens, sizes


def _keep_whole(tokenizer: Any) -> None:
    """Spare the affix rules the runs where they take quadratic time, or have nothing to find."""
    splits_letters = len(tokenizer("plainCamelCASEd")) > 1
    whole = re.compile(".{100}" if splits_letters else "[A-Za-z]+$|.{100}").match
    own = tokenizer.token_match
    tokenizer.token_match = (lambda text: whole(text) or own(text)) if own else whole
