"""All four workers for a long time: their memory must level off, and the store stay small.

    python -m benchmarks.soak corpus/part-*.jsonl.xz

Every document gains a line of strings never seen before, and so does every context.
"""

import argparse
import random
import string
import time
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.cost import megabytes_of
from benchmarks.kafka_rig import NO_HURRY, deploy, documents_of, scratch_broker, up_to

KINDS = ("parse", "disambiguate", "count", "rebuild")
STEP = 250
"""Documents sent before the workers must catch up."""
MEMORY_LIMIT, STORE_LIMIT = 1000, 10


def megabytes(worker):
    """The process's own memory. Mapped files are the system's cache, and are left out."""
    assert worker.running, worker.log
    return megabytes_of(psutil.Process(worker.process.pid))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--words", type=float, default=50e6)
    parser.add_argument("--novel", type=float, default=0.05, help="New strings for each word.")
    parser.add_argument("--rebuild-every", default="2m")
    arguments = parser.parse_args()
    chance, documents = random.Random(0), up_to(arguments.words, documents_of(arguments.corpus))

    def salted(document, characters=None):
        count = int(arguments.novel * document["text"].count(" ")) + 1
        novel = ("".join(chance.choices(string.ascii_lowercase, k=10)) for _ in range(count))
        return document | {"text": f"{document['text'][:characters]}\n{' '.join(novel)}"}

    print(f"{'words':>12}{'s':>7}" + "".join(f"{kind:>14}" for kind in KINDS) + "  store  model")
    with scratch_broker() as broker, deploy(broker, "soak") as deployment:
        deployment.environment["SENSESTREAM_REBUILD_EVERY"] = arguments.rebuild_every
        workers = [deployment.start(kind) for kind in KINDS]
        peaks, recent = [0.0] * len(KINDS), [0.0] * len(KINDS)
        words = raw = reported = 0
        started = time.monotonic()
        while batch := list(islice(documents, STEP)):
            deployment.drained("parse", "documents", NO_HURRY)
            learnt = [salted(document) for document in batch]
            deployment.send("documents", *learnt)
            deployment.send("contexts", *(salted(document, 500) for document in batch))
            words += sum(len(document["text"].split()) for document in batch)
            raw += sum(len(document["text"].encode()) for document in learnt)
            recent = list(map(max, recent, map(megabytes, workers)))
            peaks = list(map(max, peaks, recent))
            if words - reported >= arguments.words / 20:
                print(
                    f"{words:12,}{time.monotonic() - started:7.0f}"
                    + "".join(f"{used:11,.0f} MB" for used in recent)
                    + f"{(workers[2].metric('store_size_bytes') or 0) / raw:6.1f}×"
                    + f"{workers[1].metric('model_version') or 0:7.0f}",
                    flush=True,
                )
                recent, reported = [0.0] * len(KINDS), words
        deployment.counted(NO_HURRY)
        deployment.drained("disambiguate", "contexts", NO_HURRY)
        peaks = list(map(max, peaks, map(megabytes, workers)))
        growth = deployment.store.size() / raw
        assert workers[3].metric("rebuilds_total", outcome="failed") == 0, workers[3].log
        assert deployment.values("dead-letters") == []
    print(
        "Highest seen: " + ", ".join(f"{k} {p:,.0f} MB" for k, p in zip(KINDS, peaks, strict=True))
    )
    print(f"The store is {growth:.1f} times the raw text.")
    assert max(peaks[:2]) < MEMORY_LIMIT and growth < STORE_LIMIT


if __name__ == "__main__":
    main()
