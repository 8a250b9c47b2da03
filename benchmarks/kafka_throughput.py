"""The Kafka path against `learn`, one count worker against a parse core, and a second parser.

    python -m benchmarks.kafka_throughput part-006.jsonl.xz part-007.jsonl.xz

The count worker's row is repeated for each file, as the store grows.
"""

import argparse
import time
from pathlib import Path

from benchmarks.cost import spent_by_children
from benchmarks.kafka_rig import (
    NO_HURRY,
    cpu_seconds,
    deploy,
    documents_of,
    scratch_broker,
    up_to,
    write_lines,
)

WARM_UP = {"id": "warm-up", "text": "The first run of a worker compiles its kernels."}


def embedded(broker, file):
    """CPU-seconds of a whole `learn --no-rebuild`, and what it counted."""
    with deploy(broker, "embedded") as deployment:
        warm = write_lines(deployment.folder / "warm.jsonl", [WARM_UP])
        deployment.run("learn", warm, "--no-rebuild")
        before = spent_by_children()
        deployment.run("learn", file, "--no-rebuild", timeout=None)
        spent = spent_by_children() - before
        return spent, deployment.store.totals()


def through_kafka(broker, files, learn_seconds, learnt):
    with deploy(broker, "streamed") as deployment:
        parse, count = deployment.start("parse"), deployment.start("count")
        deployment.send("documents", WARM_UP)
        held, spent = deployment.counted(), (cpu_seconds(parse), cpu_seconds(count))
        for file in files:
            deployment.run("produce", "documents", file, timeout=None)
            totals, now = deployment.counted(NO_HURRY), (cpu_seconds(parse), cpu_seconds(count))
            if file is files[0]:
                assert totals.digest == learnt.digest
                print("Tokens a CPU-second, start-up included")
                print(f"  learn --no-rebuild     {learnt.tokens / learn_seconds:10,.0f}")
                share = f"{learn_seconds / sum(now):.0%}"
                print(f"  parse + count workers  {totals.tokens / sum(now):10,.0f}  {share}")
                print("Tokens a CPU-second, by tokens in the store")
            parsed, counted = (
                (totals.tokens - held.tokens) / (end - start)
                for start, end in zip(spent, now, strict=True)
            )
            print(
                f"  {totals.tokens:12,}  parse {parsed:8,.0f}  count {counted:10,.0f}  "
                f"{counted / parsed:.1f}×",
                flush=True,
            )
            held, spent = totals, now


def parse_rate(broker, file, workers):
    """Tokens a second of wall time, from the first message sent to the last one parsed."""
    with deploy(broker, f"parse-{workers}") as deployment:
        parsers = [deployment.start("parse") for _ in range(workers)]
        for parser in parsers:
            parser.said(f"Reading {12 // workers} partitions")
        documents, started = list(documents_of([file])), time.monotonic()
        deployment.send("documents", *documents)
        deployment.drained("parse", "documents", NO_HURRY)
        seconds = time.monotonic() - started
        return sum(parser.metric("tokens_total") for parser in parsers) / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="+", help="Files of articles.")
    parser.add_argument("--words", type=float, default=float("inf"), help="At most, of each file.")
    arguments = parser.parse_args()
    with scratch_broker() as broker:
        files = [
            write_lines(broker.folder / f"{n}.jsonl", up_to(arguments.words, documents_of([path])))
            for n, path in enumerate(arguments.corpus)
        ]
        through_kafka(broker, files, *embedded(broker, files[0]))
        one, two = (parse_rate(broker, files[0], workers) for workers in (1, 2))
    print("Tokens a second, with the broker on the same cores")
    print(f"  1 parse worker   {one:10,.0f}\n  2 parse workers  {two:10,.0f}  {two / one:.2f}×")


if __name__ == "__main__":
    main()
