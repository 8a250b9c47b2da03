"""From a context's sending to its annotation's arrival, at a steady rate and across a model swap.

    python -m benchmarks.kafka_latency sensestream-data part-006.jsonl.xz

The second model is a copy of the folder's newest under the next number, published in mid-run. So
the swap is timed, and not a rebuild's claim on the same cores.
"""

import argparse
import json
import re
import shutil
import threading
import time
from itertools import cycle, islice
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.kafka_rig import cpu_seconds, deploy, documents_of, scratch_broker
from sensestream.core.model.repository import ModelRepository
from sensestream.core.settings import Home
from sensestream.workers.kafka.reader import read
from sensestream.workers.kafka.records import Message, Sender

WARM_UP_SECONDS = 3


def sentences_of(path):
    for document in documents_of([path]):
        yield from re.findall(r"[A-Z][^.!?\n]{40,300}[.!?]", document["text"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, help="A folder with a model.")
    parser.add_argument("corpus", type=Path, help="Documents to take sentences from.")
    parser.add_argument("--rate", type=int, default=300, help="Sentences a second.")
    parser.add_argument("--seconds", type=int, default=40)
    arguments = parser.parse_args()
    rate, warm = arguments.rate, WARM_UP_SECONDS * arguments.rate
    total = warm + arguments.seconds * rate
    sentences = list(islice(cycle(sentences_of(arguments.corpus)), total))
    sent, arrived, models = np.zeros(total), np.full(total, np.inf), np.zeros(total, int)

    with scratch_broker() as broker, deploy(broker, "latency") as deployment:
        model, repository = ModelRepository(Home(arguments.dir)).choose(), deployment.dir / "models"
        notice, later = model.manifest.notice, deployment.folder / "later"
        shutil.copytree(model.path, repository / model.path.name)
        notice = msgspec.structs.replace(notice, model=notice.model + 1)
        ModelRepository(Home(later)).publish(notice, model.manifest.provenance, model.parts())
        (second,) = (later / "models").iterdir()
        worker = deployment.start("disambiguate").ready()

        def listen():
            for record in read(deployment.cluster, "annotations", {}):
                number = int(record.key)
                arrived[number] = min(arrived[number], time.monotonic())
                models[number] = json.loads(record.value)["model"]
                if np.isfinite(arrived[-1]) and np.isfinite(arrived).all():
                    return

        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        sender, started, spent = Sender(deployment.cluster), time.monotonic(), cpu_seconds(worker)
        for number, text in enumerate(sentences):
            sent[number] = started + number / rate  # when it was due, so no stall is hidden
            time.sleep(max(0, sent[number] - time.monotonic()))
            sender.send(Message("contexts", b"%d" % number, json.dumps({"text": text}).encode()))
            if number == (warm + total) // 2:
                second.rename(repository / second.name)
        sender.flush()
        listener.join(120)
        load = (cpu_seconds(worker) - spent) / (time.monotonic() - started)

    assert np.isfinite(arrived).all() and models[-1] == notice.model
    swap, delays = int(np.argmax(models == notice.model)), 1000 * (arrived - sent)
    around = delays[max(0, swap - 2 * rate) : swap + 2 * rate]
    for name, part in [("whole run", delays[warm:]), ("4 s around the swap", around)]:
        median, tail, worst = np.percentile(part, [50, 99, 100])
        print(f"{name:20}  median {median:5.1f} ms  99% {tail:5.1f} ms  worst {worst:5.1f} ms")
    print(f"{rate} sentences a second took {load:.0%} of a core.")


if __name__ == "__main__":
    main()
