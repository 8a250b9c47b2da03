import asyncio
from contextlib import ExitStack
from typing import get_args

from aiokafka import AIOKafkaConsumer, TopicPartition

from sensestream.workers.settings import Topic
from tests.services.deployment import Deployment
from tests.services.faults import FaultRun
from tests.services.kafka import ThreeBrokers, broker_or_skip
from tests.workers.texts import TEXTS


def test_counts_are_exact_and_contexts_answered_whatever_fails(tmp_path):
    with broker_or_skip(tmp_path / "broker") as broker, Deployment(broker, tmp_path) as deployment:
        fault_run = FaultRun(deployment, TEXTS, seed=1, burst=20)
        fault_run.endure(kills=4, upsets=1, aimed=2)
        assert fault_run.verify().documents > 100


def replication(deployment):
    """The replicas, and how many must be in sync, of each topic."""
    deployment.cluster.prepare(get_args(Topic))
    described = deployment.admin(
        "describe_topics", list(map(deployment.topics.name, get_args(Topic)))
    )
    replicas = {len(p["replica_nodes"]) for topic in described for p in topic["partitions"]}
    return replicas, {deployment.configuration(t)["min.insync.replicas"] for t in get_args(Topic)}


def offset_by_way_of(deployment, node, group):
    """A group's offset, as a consumer finds it that takes `node` for the coordinator."""

    async def ask():
        async with AIOKafkaConsumer(
            bootstrap_servers=deployment.broker.address.split(","), group_id=group
        ) as consumer:
            consumer._coordinator.coordinator_id = node
            return await consumer.committed(TopicPartition(deployment.topics.name("models"), 0))

    return asyncio.run(ask())


def test_three_brokers_may_start_late_be_killed_and_be_rolled(tmp_path):
    brokers = broker_or_skip(tmp_path / "brokers", ThreeBrokers)
    first, *others = brokers.nodes
    with ExitStack() as stack:
        stack.callback(brokers.stop)
        brokers.start(others)
        deployment = stack.enter_context(Deployment(brokers, tmp_path, partitions=3))
        early = deployment.start("count")
        early.said("Too few of the cluster's brokers are up")
        first.start()
        early.ready().stop()
        assert replication(deployment) == ({3}, {"2"})
        deployment.cluster.commit("any", "models", {0: 7})
        assert [offset_by_way_of(deployment, n.node, "any") for n in brokers.nodes] == [7, 7, 7]

        fault_run = FaultRun(deployment, TEXTS, seed=1, burst=20)
        for worker in fault_run.workers.values():
            worker.ready()
        # A command, which is given just one of the brokers.
        follower = deployment.follow("annotations", "--brokers", first.address)
        follower.said('"id"')
        fault_run.kill_leader()
        fault_run.roll_brokers()

        first.stop()
        with Deployment(brokers, tmp_path / "second", partitions=1) as second:
            assert replication(second) == ({3}, {"2"})
        fault_run.traffic.send(20)
        fault_run.verify()
        follower.wait_for(lambda: all(f'"{id}"' in follower.log for id in fault_run.traffic.asked))
