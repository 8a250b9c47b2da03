from benchmarks.faults import Ordeal
from tests.services.deployment import Deployment
from tests.services.kafka import broker_or_skip
from tests.workers.texts import TEXTS


def test_counts_are_exact_and_contexts_answered_whatever_fails(tmp_path):
    with broker_or_skip(tmp_path / "broker") as broker, Deployment(broker, tmp_path) as deployment:
        ordeal = Ordeal(deployment, TEXTS, seed=1, burst=20)
        ordeal.endure(kills=4, upsets=1, aimed=2)
        assert ordeal.verify().documents > 100
