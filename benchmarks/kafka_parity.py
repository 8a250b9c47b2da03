"""A corpus through two parse workers gives the counts and the senses that `learn` gives.

python -m benchmarks.kafka_parity part-000.jsonl.xz
"""

import argparse
from pathlib import Path

from benchmarks.kafka_rig import NO_HURRY, deploy, scratch_broker
from sensestream.core.export.inventories import all_senses
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.repository import ModelRepository
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from tests.services.deployment import until

GROUNDED = "--method", "grounded"  # which is the rebuild worker's choice


def labels(dir):
    senses = all_senses(Inventory(ModelRepository(Home(dir)).choose()))
    return {(sense.sense, sense.label, sense.share) for sense in senses}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus.resolve()
    with scratch_broker() as broker, deploy(broker, "streamed") as deployment:
        parsers = [deployment.start("parse") for _ in range(2)]
        deployment.start("count")
        for worker in parsers:
            worker.said("Reading 6 partitions")
        deployment.run("produce", "documents", corpus, "--wait", timeout=None)
        store, embedded = deployment.store, deployment.folder / "embedded"
        streamed, copy = store.totals(), deployment.folder / "copy"
        print("Documents by parse worker:", [p.metric("documents_total") for p in parsers])
        for worker in deployment.workers:
            worker.stop()

        store.copy_to(copy)
        deployment.run("rebuild", "--dir", copy, *GROUNDED, timeout=None)
        deployment.start("rebuild")
        until(ModelRepository(Home(deployment.dir)).numbers, NO_HURRY)
        deployment.run("learn", corpus, "--dir", embedded, *GROUNDED, timeout=None)
        learnt, theirs = Store.open(embedded).totals(), labels(deployment.dir)
        print(f"Kafka  {streamed.digest}  {streamed.tokens:,} tokens")
        print(f"learn  {learnt.digest}  {learnt.tokens:,} tokens")
        for name, dir in [("rebuild on the same store", copy), ("learn on the file", embedded)]:
            print(f"{len(theirs & labels(dir)):,} of {len(theirs):,} senses the same as {name}")
        assert streamed.digest == learnt.digest and theirs == labels(copy)


if __name__ == "__main__":
    main()
