"""The peer for parsing and tagging: spaCy as it ships."""

from itertools import pairwise

import numpy as np
import spacy

from benchmarks.cost import cpu
from sensestream.core.text.cleaning import split_passages
from sensestream.core.text.parser import Parser
from sensestream.core.text.passages import Passages
from sensestream.core.text.pipelines import find_pipeline
from sensestream.core.text.settings import DEFAULT_PIPELINE


def load(*without: str):
    return spacy.load(find_pipeline(DEFAULT_PIPELINE), exclude=["ner", "senter", *without])


def sample_of(texts: list[str]) -> list[str]:
    """Paragraphs of about 50,000 tokens in all."""
    passages = (passage.text for text in texts for passage in split_passages(text))
    sample, size = [], 0
    while size < 250_000:
        sample.append(next(passages))
        size += len(sample[-1])
    return sample


def stock_rate(texts: list[str]) -> float:
    """Tokens a CPU-second with no NER, at the best of several batch sizes and either BLAS.

    Its start-up is left out, and it has met every word of the sample before.
    """
    sample, nlp = sample_of(texts), load()
    tokens, rates = sum(map(len, nlp.pipe(sample))), []
    for use_blis in (True, False):
        for _, pipe in nlp.pipeline:
            for layer in pipe.model.walk() if getattr(pipe, "model", None) else ():
                layer.ops.use_blis = use_blis
        for batch in (8, 32, 128):
            rates.append(tokens / cpu(lambda b=batch: list(nlp.pipe(sample, batch_size=b))))
    return max(rates)


def agreement(texts: list[str]) -> None:
    parser = Parser(repair=False)
    packed = parser.parse(texts)
    ours, passages = (
        Passages.unpack(packed),
        [p.text for text in texts for p in split_passages(text)],
    )
    docs = load("lemmatizer").pipe(passages, batch_size=32)
    stock = [[(t.tag_, t.dep_, t.head.i - t.i) for t in doc] for doc in docs]
    strings = (ours.strings(column, np.arange(len(ours))) for column in ("tag", "label"))
    own = list(zip(*strings, ours.tokens["head"].tolist(), strict=True))
    same = 0
    for (start, end), theirs in zip(pairwise(ours.passage_bounds), stock, strict=True):
        if end - start == len(theirs):  # one that is cut into other tokens counts as all wrong
            same += sum(a == b for a, b in zip(own[start:end], theirs, strict=True))
    print(f"Tag, head and label as stock spaCy's: {same:,} of {sum(map(len, stock)):,} tokens")
    changed = sum(parser.parse([text]) != [p] for text, p in zip(texts, packed, strict=True))
    print(f"Documents whose parse changes when parsed alone: {changed} of {len(texts)}")
