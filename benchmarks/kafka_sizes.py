"""CPU time and peak memory of each worker for one message, by its size and kind.

python -m benchmarks.kafka_sizes sensestream-data part-006.jsonl.xz
"""

import argparse
import re
from pathlib import Path

from benchmarks.kafka_rig import cpu_seconds, deploy, documents_of, scratch_broker, up_to
from sensestream.core.messages import MAX_TEXT

KINDS = ("parse", "count", "disambiguate")


def peak_megabytes(worker):
    status = Path(f"/proc/{worker.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) // 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, help="A folder with a model.")
    parser.add_argument("corpus", type=Path, help="Documents to join into one text.")
    parser.add_argument("--largest", type=int, default=MAX_TEXT, help="Characters.")
    arguments = parser.parse_args()
    book = "\n".join(
        d["text"] for d in up_to(arguments.largest // 5, documents_of([arguments.corpus]))
    )
    line = " ".join(re.findall(r"\w+", book[:1_200_000]))[:1_000_000]
    texts = [("warm-up", book[:10_000]), ("one token", "x" * 100_000), ("no full stop", line)]
    texts += [("book", book[: arguments.largest // part]) for part in (8, 4, 2, 1)]
    texts += [("past the limit", "x " * (MAX_TEXT // 2 + 1))]
    print(f"{'':26}" + "".join(f"{kind:>18}" for kind in KINDS))
    with scratch_broker() as broker, deploy(broker, "sizes") as deployment:
        models = ["--models", (arguments.dir / "models").resolve()]
        workers = [deployment.start(kind, *models).ready() for kind in KINDS]
        for name, text in texts:
            before = list(map(cpu_seconds, workers))
            for topic in ("documents", "contexts"):
                deployment.send(topic, {"id": f"{name} {len(text)}", "text": text})
            deployment.counted()
            deployment.drained("disambiguate", "contexts")
            costs = (
                f"{cpu_seconds(worker) - spent:7.1f} s {peak_megabytes(worker):5} MB"
                for worker, spent in zip(workers, before, strict=True)
            )
            print(f"{name:15}{len(text):11,}" + "".join(costs), flush=True)
        print(f"Annotations cut to fit: {workers[2].metric('oversized_annotations_total'):.0f}.")
        print("Dead letters:", [letter["error"] for letter in deployment.values("dead-letters")])


if __name__ == "__main__":
    main()
