import socket

import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType
from kafka.admin import ACLResourcePatternType as Pattern

from sensestream.core.errors import SenseStreamError
from sensestream.workers.kafka.cluster import Cluster
from sensestream.workers.settings import KafkaSettings, TopicSettings
from tests.services.deployment import Deployment, until
from tests.services.kafka import ADMIN, GUEST, PASSWORD, make_certificate
from tests.services.ports import free_port
from tests.workers.texts import DOCUMENTS


def login(broker, **changes):
    settings = {"brokers": broker.sasl_address, "tls_ca": broker.certificate}
    return settings | {"sasl_username": ADMIN, "sasl_password": PASSWORD} | changes


def mutual(broker):
    own = {"tls_cert": broker.certificate, "tls_key": broker.key}
    return {"brokers": broker.mutual_address, "tls_ca": broker.certificate} | own


def configure(deployment, settings):
    deployment.environment |= {f"SENSESTREAM_{k.upper()}": str(v) for k, v in settings.items()}


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-256", None])
def test_both_clients_work_over_sasl_or_with_a_certificate(deployment, mechanism):
    broker = deployment.broker
    configure(deployment, login(broker, sasl_mechanism=mechanism) if mechanism else mutual(broker))
    workers = [deployment.start(kind, "--log-clients") for kind in ("parse", "count")]
    deployment.send("documents", *DOCUMENTS[:5])
    assert deployment.counted().documents == 5
    assert not any(PASSWORD in worker.log for worker in workers)


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_other_mechanisms_log_in(broker, mechanism):
    cluster = Cluster(KafkaSettings(**login(broker, sasl_mechanism=mechanism)), TopicSettings())
    assert cluster.committed("nobody", "documents") == {}
    cluster.close()


def test_each_wrong_setting_is_named(broker, tmp_path):
    stranger, _ = make_certificate(tmp_path, "stranger")
    by_number = broker.sasl_address.replace("localhost", "127.0.0.1")
    cases = [
        ({"brokers": f"127.0.0.1:{free_port()}"}, "refused"),
        ({"brokers": "localhost"}, "not HOST:PORT"),
        (login(broker, sasl_password="wrong"), "wrong user name or password"),
        (login(broker, sasl_password="wrong", sasl_mechanism="SCRAM-SHA-512"), "or password"),
        (login(broker, tls_ca=None), "certificate .* is not trusted"),
        (login(broker, tls_ca=stranger), "certificate .* is not trusted"),
        (login(broker, brokers=by_number), "mismatch"),
        (login(broker, tls_ca=tmp_path / "absent"), "Cannot use --tls-ca"),
        (login(broker, brokers=broker.address), "TLS"),
        (login(broker, brokers=broker.address, tls_ca=None, sasl_plaintext=True), "no SASL"),
        ({"brokers": broker.sasl_address}, "--tls"),
        (login(broker, sasl_username=None, sasl_password=None), "--sasl-username"),
        (mutual(broker) | {"tls_cert": None, "tls_key": None}, "--tls-cert"),
    ]
    for settings, cause in cases:
        with pytest.raises(SenseStreamError, match=cause):
            Cluster(KafkaSettings(**settings), TopicSettings())


def test_port_that_never_answers_is_named(monkeypatch):
    monkeypatch.setattr("sensestream.workers.kafka.connection.PROBE_TIMEOUT_MS", 200)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        settings = KafkaSettings(f"127.0.0.1:{mute.getsockname()[1]}")
        with pytest.raises(SenseStreamError, match="did not answer in time"):
            Cluster(settings, TopicSettings())


def test_failure_to_connect_is_one_line_and_an_exit(deployment):
    nowhere = ["--brokers", f"127.0.0.1:{free_port()}"]
    for command in (["up", "--connect-timeout", 1], ["consume", "models"]):
        (line,) = deployment.run(*command, *nowhere, status=1).stderr.splitlines()
        assert "refused" in line
    configure(deployment, login(deployment.broker, sasl_password="a-wrong-secret"))
    (line,) = deployment.run("worker", "count", status=1).stderr.splitlines()
    assert "password" in line and "a-wrong-secret" not in line


def test_topics_that_we_may_not_create_are_used_as_they_are(broker, tmp_path):
    names = {"documents_topic": "theirs.articles", "group_prefix": "theirs.team-"}
    with Deployment(broker, tmp_path, topic_prefix="theirs.", **names) as deployment:
        deployment.admin(
            "create_acls",
            [
                ACL(
                    f"User:{GUEST}",
                    "*",
                    operation,
                    ACLPermissionType.ALLOW,
                    ResourcePattern(kind, "theirs.", Pattern.PREFIXED),
                )
                for kind, operation in [
                    (ResourceType.TOPIC, ACLOperation.READ),
                    (ResourceType.TOPIC, ACLOperation.WRITE),
                    (ResourceType.GROUP, ACLOperation.READ),
                ]
            ],
        )
        configure(deployment, login(broker, sasl_username=GUEST))
        (line,) = deployment.run("worker", "parse", status=1).stderr.splitlines()
        assert "cannot create it" in line and "theirs." in line

        theirs = ["theirs.articles", "theirs.features", "theirs.dead-letters"]
        deployment.admin(
            "create_topics",
            {name: {"num_partitions": 1} for name in theirs},
            wait_for_metadata=True,
        )
        for kind in ("parse", "count"):
            deployment.start(kind).ready()
        assert {
            name for name in deployment.admin("list_topics") if name.startswith("theirs.")
        } == set(theirs)
        deployment.send("documents", *DOCUMENTS[:3], b"x" * 1_000_000)
        assert deployment.counted().documents == 3
        assert deployment.values("dead-letters")[0]["truncated"]
        assert deployment.cluster.committed("theirs.team-parse", "documents") == {0: 4}

        deployment.admin("delete_topics", ["theirs.replays"])
        until(lambda: "theirs.replays" not in deployment.admin("list_topics"))
        assert "Have it created" in deployment.run("dead-letters", "replay", status=1).stderr
        deployment.make_topic("replays", {})
        # The guest may not ask for the topic's limit, and so takes it to be 1 MB.
        assert "too large" in deployment.run("dead-letters", "replay", status=1).stderr
        configure(deployment, login(broker))
        assert "Replayed 1 " in deployment.run("dead-letters", "replay", "--all").stderr
        configure(deployment, login(broker, sasl_username=GUEST))

        refused = deployment.start("parse", "--parse-group", "not-ours")
        assert refused.ended() == 1 and "GroupAuthorizationFailed" in refused.log
