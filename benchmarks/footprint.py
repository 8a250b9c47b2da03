"""For sizing: a rebuild's passes, a word's bytes in Kafka, and the workers' memory.

python -m benchmarks.footprint sensestream-data part-006.jsonl.xz
"""

import argparse
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.cost import spent_by_children
from benchmarks.kafka_rig import NO_HURRY, deploy, documents_of, scratch_broker, up_to
from benchmarks.kafka_sizes import KINDS, peak_megabytes
from sensestream import rebuild
from sensestream.core.progress import Progress
from sensestream.core.store.store import Store


class Stopwatch(Progress):
    @contextmanager
    def stage(self, name, total=None, unit=""):
        started = time.process_time() + spent_by_children()
        yield lambda amount: None
        print(f"  {name:30}{time.process_time() + spent_by_children() - started:6.1f}", flush=True)


def time_stages(dir):
    print(f"CPU-seconds of a rebuild's stages, for {Store.open(dir).totals().tokens:,} tokens")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "store").symlink_to((dir / "store").resolve())
        rebuild(scratch, progress=Stopwatch())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, help="A folder with a store and a model.")
    parser.add_argument("corpus", type=Path, help="Documents, to be both learnt from and tagged.")
    parser.add_argument("--words", type=int, default=200_000)
    arguments = parser.parse_args()
    time_stages(arguments.dir)
    documents = list(up_to(arguments.words, documents_of([arguments.corpus])))
    words = sum(len(document["text"].split()) for document in documents)
    with scratch_broker() as broker, deploy(broker, "footprint") as deployment:
        models = ["--models", (arguments.dir / "models").resolve()]
        workers = [deployment.start(kind, *models) for kind in KINDS]
        for topic in ("documents", "contexts"):
            deployment.send(topic, *documents)
        deployment.counted(NO_HURRY)
        deployment.drained("disambiguate", "contexts", NO_HURRY)
        print(f"Bytes a word on the broker's disk, for {words:,} words")
        for topic in ("documents", "features", "annotations"):
            segments = broker.folder.glob(f"data/{deployment.topics.name(topic)}-*/*.log")
            print(f"  {topic:14}{sum(file.stat().st_size for file in segments) / words:6.1f}")
        print("Peak memory, mapped files included")
        for worker in workers:
            print(f"  {worker.kind:14}{peak_megabytes(worker):6} MB")


if __name__ == "__main__":
    main()
