"""A few tickets, a pause, then a flood: do its answers have the mentions that they could have?

    python -m benchmarks.flood part-000.jsonl.xz part-001.jsonl.xz

`up` runs with its default settings, on one topic that is both learnt from and tagged. The answers
are compared with those of a model of all the tickets.
"""

import argparse
import json
import time
from collections import Counter
from itertools import chain, islice
from pathlib import Path

from benchmarks.kafka_latency import sentences_of
from benchmarks.kafka_rig import NO_HURRY, scratch_broker
from sensestream.model import Model
from tests.services.deployment import Deployment

SHAPE = ("--text-field", "body", "--id-field", "number", "--enrich")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="+", help="Documents to take sentences from.")
    parser.add_argument("--first", type=int, default=5, help="Tickets before the pause.")
    parser.add_argument("--flood", type=int, default=50_000, help="Tickets after it.")
    arguments = parser.parse_args()
    first, total = arguments.first, arguments.first + arguments.flood
    texts = list(islice(chain.from_iterable(map(sentences_of, arguments.corpus)), total))
    assert len(texts) == total, "The corpus is too small."
    tickets = [{"number": number, "body": text} for number, text in enumerate(texts)]
    topics = {"documents_topic": "tickets", "contexts_topic": "tickets", "partitions": 12}

    with scratch_broker() as broker, Deployment(broker, broker.folder.parent, **topics) as running:
        for setting in "SESSION_TIMEOUT", "REBUILD_EVERY":
            del running.environment[f"SENSESTREAM_{setting}"]
        up = running.start("up", *SHAPE)
        running.send("documents", *tickets[:first])
        up.said(r"Tagging with model 1\.|Model 1 has no senses")
        started = time.monotonic()
        running.send("documents", *tickets[first:])
        running.drained("disambiguate", "contexts", NO_HURRY)
        seconds = time.monotonic() - started
        assert running.counted(NO_HURRY).documents == total
        answers = {answer["number"]: answer for answer in running.values("annotations")}
        up.stop()
        print(up.log)
        running.run("rebuild", "--method", "grounded", timeout=NO_HURRY)
        best = sum(len(own.mentions) for own in Model.open(running.dir).tag_stream(texts[first:]))

    flood = [answers[number] for number in range(first, total)]
    found = sum(len(answer["mentions"]) for answer in flood)
    print(f"{len(flood):,} tickets were answered within {seconds:.0f} s.")
    print("Answers by model:", json.dumps(Counter(answer["model"] for answer in flood)))
    print(f"They have {found:,} mentions: {found / best:.1%} of the {best:,} of a model of all.")


if __name__ == "__main__":
    main()
