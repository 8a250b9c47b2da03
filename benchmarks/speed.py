"""Learning, rebuilding and tagging through each interface, beside stock spaCy in the same run.

    python -m benchmarks.speed DIR TEXT [--parts parse tag cores commands rebuild]

DIR holds a store and its model; TEXT is a JSON Lines file of articles that it has not seen.
Commands, workers and the server are whole processes, start-up included.
"""

import argparse
import os
import re
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.cost import cpu, sensestream, typical
from benchmarks.growth import rebuild
from benchmarks.interfaces import LEARNING, TAGGING, Job
from benchmarks.kafka_rig import documents_of, write_lines
from benchmarks.stock import agreement, load, sample_of, stock_rate
from sensestream import Model
from sensestream.core.store.store import Store

PARTS = ["parse", "tag", "cores", "commands", "rebuild"]
SENTENCE = "He plays bass in a band that rehearses near the power plant."


def shapes_of(articles: list[str]) -> dict[str, list[str]]:
    sentences = (s for text in articles[3000:] for s in re.split(r"(?<=\.)\s", text))
    short = dict.fromkeys(sentence for sentence in sentences if 40 < len(sentence) < 280)
    return {
        "articles": articles[:3000],
        "short texts": list(islice(short, 60_000)),
        "one book": ["\n".join(articles[3000:])[:3_200_000]],
    }


def time_shape(name: str, job: Job, *, tagging: bool) -> None:
    stock = stock_rate(job.texts)
    print(f"{name}: stock spaCy parses {stock:,.0f} tokens a CPU-second")
    for verb, interfaces in ("learning", LEARNING), ("tagging", TAGGING if tagging else {}):
        for interface, run in interfaces.items():
            seconds = run(job)
            tokens = Store.open(job.file.with_suffix("")).totals().tokens
            rate, title = tokens / seconds, f"{verb}, {interface}"
            print(f"  {title:32}{rate:9,.0f}  {rate / stock:.1f}× of {tokens:,}", flush=True)
    if tagging:
        time_component(job.dir, sample_of(job.texts), whole=len(job.texts) == 1)


def time_component(dir: Path, passages: list[str], *, whole: bool) -> None:
    nlp, docs = load(), []
    component = nlp.add_pipe("sensestream", config={"dir": str(dir)})
    nlp(SENTENCE)
    texts = ["\n".join(passages)] if whole else passages
    parsing = cpu(lambda: docs.extend(nlp.pipe(texts, disable=["sensestream"], batch_size=32)))
    tagging = cpu(lambda: list(component.pipe(docs)))
    print(f"  the spaCy component adds {tagging / parsing:.0%} to its pipeline")


def time_cores(text: Path) -> None:
    """Three pairs of runs, since a machine's pace drifts."""

    def wall(cores: int) -> float:
        with tempfile.TemporaryDirectory() as dir:
            some = sorted(os.sched_getaffinity(0))[:cores]
            return sensestream("learn", text, "--no-rebuild", "--dir", dir, cores=some).wall

    for _ in range(3):
        one, two = wall(1), wall(2)
        print(f"learn on 2 cores: {two:.1f} s, {one / two:.2f} times 1 core", flush=True)


def time_commands(dir: Path, sentences: list[str]) -> None:
    for arguments in (
        ["--help"],
        ["senses", "bass", "--dir", dir],
        ["tag", SENTENCE, "--dir", dir],
    ):
        print(f"{arguments[0]}, whole process: {typical(7, *arguments).wall:.2f} s")
    model = Model.open(dir)
    model.tag(SENTENCE)
    seconds = median(cpu(partial(model.tag, sentence)) for sentence in sentences[:1000])
    print(f"Model.tag of a new sentence: {seconds * 1000:.1f} ms")


def time_rebuild(dir: Path, articles: list[str]) -> None:
    seconds, stock = rebuild(dir).cpu, Store.open(dir).totals().tokens / stock_rate(articles)
    print(f"That is {seconds / stock:.1%} of the {stock:,.0f} CPU-s that stock spaCy would take.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    parts, dir = arguments.parts, arguments.dir
    shapes = shapes_of([document["text"] for document in documents_of([arguments.text])])
    print("BLAS kernels:", *{pool.get("architecture") for pool in threadpool_info()} - {None})
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        scratch = Path(folder)
        if "parse" in parts:
            agreement(shapes["articles"][:200])
        for name, texts in shapes.items() if {"parse", "tag"} & set(parts) else ():
            file = write_lines(scratch / f"{name}.jsonl", ({"text": text} for text in texts))
            time_shape(name, Job(texts, file, dir), tagging="tag" in parts)
        if "cores" in parts:
            time_cores(arguments.text)
        if "commands" in parts:
            time_commands(dir, shapes["short texts"])
        if "rebuild" in parts:
            time_rebuild(dir, shapes["articles"])


if __name__ == "__main__":
    main()
