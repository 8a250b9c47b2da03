"""Feed text through real workers and real brokers while things fail, then check the guarantees.

The counts must equal those of a clean `learn`, and every context must have its answer.

    python -m benchmarks.faults corpus.jsonl --kills 200 --seed 1
    python -m benchmarks.faults corpus.jsonl --kills 40 --brokers 3
"""

import argparse
import tempfile
import time
from itertools import islice
from pathlib import Path

from benchmarks.kafka_rig import documents_of
from tests.services.deployment import Deployment
from tests.services.faults import AIMED, FaultRun
from tests.services.kafka import Broker, ThreeBrokers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="Documents to take the text from.")
    parser.add_argument("--kills", type=int, default=200, help="At random moments.")
    parser.add_argument("--upsets", type=int, help="Of each other fault. Default: one in 40 kills.")
    parser.add_argument("--brokers", type=int, choices=[1, 3], default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="Keep the logs and the store here.")
    arguments = parser.parse_args()
    texts = [document["text"][:500] for document in islice(documents_of([arguments.corpus]), 5000)]
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        broker = (Broker if arguments.brokers == 1 else ThreeBrokers)(folder / "broker")
        with broker, Deployment(broker, folder) as deployment:
            fault_run = FaultRun(deployment, texts, arguments.seed, burst=12)
            upsets = arguments.upsets or max(1, arguments.kills // 40)
            fault_run.endure(arguments.kills, upsets, aimed=2 * len(AIMED))
            totals = fault_run.verify()
    for fault, times in sorted(fault_run.suffered.items()):
        print(f"{times:5}  {fault}")
    print(
        f"{totals.documents:,} documents of {totals.tokens:,} tokens counted as a clean run counts "
        f"them; all {len(fault_run.traffic.asked):,} contexts answered; "
        f"{time.monotonic() - started:.0f} s."
    )


if __name__ == "__main__":
    main()
