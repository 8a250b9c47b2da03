"""Learning, rebuilding and tagging through each interface, beside stock spaCy in the same run.

    python -m benchmarks.speed DIR TEXT [--parts parse cores tag commands rebuild]

DIR holds a store and its model; TEXT is a JSON Lines file of articles that it has not seen.
Commands are whole processes, start-up included.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from itertools import islice, pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import spacy
from threadpoolctl import threadpool_limits

from sensestream import Model
from sensestream.core.reading.documents import read_documents
from sensestream.core.store.store import Store
from sensestream.core.text.cleaning import split_passages
from sensestream.core.text.parser import Parser
from sensestream.core.text.passages import Passages
from sensestream.core.text.pipelines import locate
from sensestream.core.text.settings import DEFAULT_PIPELINE

PARTS = ["parse", "cores", "tag", "commands", "rebuild"]
SENTENCE = "He plays bass in a band that rehearses near the power plant."


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def sensestream(*arguments, cores=None) -> Cost:
    command, start = (
        [sys.executable, "-m", "sensestream", *map(str, arguments)],
        time.perf_counter(),
    )
    pin = (lambda: os.sched_setaffinity(0, cores)) if cores else None
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, preexec_fn=pin, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return Cost(
        usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024
    )


def cpu(job) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def shapes_of(articles: list[str]) -> dict[str, list[str]]:
    sentences = (s for text in articles[3000:] for s in re.split(r"(?<=\.)\s", text))
    return {
        "articles": articles[:3000],
        "short texts": list(islice((s for s in sentences if 40 < len(s) < 280), 60_000)),
        "one book": ["\n".join(articles[3000:])[:3_200_000]],
    }


def stock_rate(texts: list[str]) -> float:
    """Tokens a CPU-second with no NER, at the best of several batch sizes and either BLAS."""
    passages = (passage.text for text in texts for passage in split_passages(text))
    sample, size = [], 0
    while size < 250_000:
        sample.append(next(passages))
        size += len(sample[-1])
    nlp = spacy.load(locate(DEFAULT_PIPELINE), exclude=["ner", "senter"])
    tokens, rates = sum(map(len, nlp.pipe(sample))), []
    for use_blis in (True, False):
        for _, pipe in nlp.pipeline:
            for layer in pipe.model.walk() if getattr(pipe, "model", None) else ():
                layer.ops.use_blis = use_blis
        for batch in (8, 32, 128):
            rates.append(tokens / cpu(lambda b=batch: list(nlp.pipe(sample, batch_size=b))))
    return max(rates)


def agreement(texts: list[str]) -> None:
    parser = Parser()
    packed = parser.parse(texts)
    ours, passages = Passages(packed), [p.text for text in texts for p in split_passages(text)]
    nlp = spacy.load(locate(DEFAULT_PIPELINE), exclude=["ner", "senter", "lemmatizer"])
    docs = nlp.pipe(passages, batch_size=32)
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


def row(name: str, tokens: int, seconds: float, stock: float) -> None:
    rate = tokens / seconds
    print(
        f"  {name:28}{rate:9,.0f} tokens a CPU-second, {rate / stock:4.1f} times stock", flush=True
    )


def time_shape(name: str, texts: list[str], file: Path, arguments) -> float:
    stock = stock_rate(texts)
    print(f"{name}: stock spaCy parses {stock:,.0f} tokens a CPU-second")
    cost = sensestream("learn", file, "--no-rebuild", "--dir", file.with_suffix(""))
    tokens = Store.open(file.with_suffix("")).totals().tokens
    row("learn --no-rebuild", tokens, cost.cpu, stock)
    print(f"    {tokens:,} tokens, at most {cost.megabytes:,.0f} MB a process")
    if "tag" in arguments.parts:
        row(
            "tag --input",
            tokens,
            sensestream("tag", "--input", file, "--dir", arguments.dir).cpu,
            stock,
        )
        some = [text[:1_000_000] for text in texts[: max(len(texts) // 5, 1)]]
        tokens, model = len(Passages(Parser().parse(some))), Model.open(arguments.dir)
        model.tag(SENTENCE)
        row("Model.tag_many", tokens, cpu(lambda: model.tag_many(some)), stock)
    return stock


def time_commands(dir: Path) -> None:
    for arguments in (
        ["--help"],
        ["senses", "bass", "--dir", dir],
        ["tag", SENTENCE, "--dir", dir],
    ):
        wall = median(sensestream(*arguments).wall for _ in range(7))
        print(f"{arguments[0]}, whole process: {wall:.2f} s")
    model = Model.open(dir)
    model.tag(SENTENCE)
    seconds = median(cpu(lambda: model.tag(SENTENCE)) for _ in range(200))
    print(f"Model.tag of a sentence: {seconds * 1000:.1f} ms")


def time_component(dir: Path, texts: list[str]) -> None:
    nlp = spacy.load(locate(DEFAULT_PIPELINE), exclude=["ner", "senter"])
    component = nlp.add_pipe("sensestream", config={"dir": str(dir)})
    nlp(SENTENCE)
    docs = []
    parsing = cpu(lambda: docs.extend(nlp.pipe(texts, disable=["sensestream"], batch_size=8)))
    tagging = cpu(lambda: list(component.pipe(docs)))
    print(f"The spaCy component adds {tagging / parsing:.0%} to its pipeline")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    shapes = shapes_of([item.value.text for item in read_documents([arguments.text])])
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        files = {name: Path(scratch, f"{index}.jsonl") for index, name in enumerate(shapes)}
        for name, texts in shapes.items():
            files[name].write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        if "parse" in arguments.parts:
            agreement(shapes["articles"][:200])
            for name, texts in shapes.items():
                time_shape(name, texts, files[name], arguments)
        if "tag" in arguments.parts:
            time_component(arguments.dir, shapes["articles"][:60])
        if "cores" in arguments.parts:
            cores = sorted(os.sched_getaffinity(0))
            one, two = (
                sensestream(
                    "learn",
                    arguments.text,
                    "--no-rebuild",
                    "--dir",
                    Path(scratch, f"c{n}"),
                    cores=cores[:n],
                )
                for n in (1, 2)
            )
            print(f"learn on 2 cores: {two.wall:.1f} s, {one.wall / two.wall:.2f} times 1 core")
        if "commands" in arguments.parts:
            time_commands(arguments.dir)
        if "rebuild" in arguments.parts:
            Path(scratch, "store").symlink_to((arguments.dir / "store").resolve())
            cost, tokens = (
                sensestream("rebuild", "--dir", scratch),
                Store.open(scratch).totals().tokens,
            )
            stock = tokens / stock_rate(shapes["articles"])
            size = sum(file.stat().st_size for file in Path(scratch).glob("models/*/*")) / 1e6
            print(
                f"Full rebuild of {tokens:,} tokens: {cost.cpu:.0f} CPU-s, "
                f"{cost.cpu / stock:.1%} of stock spaCy's {stock:,.0f}; "
                f"peak {cost.megabytes:,.0f} MB; model {size:.0f} MB"
            )


if __name__ == "__main__":
    main()
