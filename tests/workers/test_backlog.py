"""The rights that it takes to see a backlog, on a broker that checks them."""

from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType
from kafka.admin import ACLResourcePatternType as Pattern

from sensestream.workers.backlog import BacklogGauge
from sensestream.workers.kafka.cluster import Cluster
from sensestream.workers.kafka.records import Message
from sensestream.workers.settings import KafkaSettings
from tests.services.deployment import until
from tests.services.kafka import GUEST
from tests.workers.test_security import login


def test_documented_rights_show_the_backlog_and_their_lack_stops_nothing(deployment, caplog):
    topics = deployment.topics
    deployment.send("documents", *({"text": "A bass."} for _ in range(7)))
    deployment.deliver([Message("features", b"key", b"counted")] * 3)
    counted = deployment.watermarks("features").end
    deployment.cluster.commit(topics.group("count"), "features", counted)
    guest = Cluster(KafkaSettings(**login(deployment.broker, sasl_username=GUEST)), topics)

    refused = BacklogGauge(guest)
    assert refused.read() is None and refused.read() is None
    assert caplog.text.count("tagged before it has been learnt") == 1

    topic, group = ResourceType.TOPIC, ResourceType.GROUP
    rights = [
        (ACLOperation.DESCRIBE, topic, topics.name("documents")),
        (ACLOperation.DESCRIBE, group, topics.group("parse")),
        (ACLOperation.DESCRIBE, group, topics.group("count")),
        (ACLOperation.READ, topic, topics.name("features")),
        (ACLOperation.READ, group, topics.group("rebuild")),
    ]
    user, allow = f"User:{GUEST}", ACLPermissionType.ALLOW
    deployment.admin(
        "create_acls",
        [
            ACL(user, "*", operation, allow, ResourcePattern(kind, name, Pattern.LITERAL))
            for operation, kind, name in rights
        ],
    )
    backlog = until(lambda: BacklogGauge(guest).read())
    assert (backlog.uncounted, backlog.unmodelled) == (7, 3)
    BacklogGauge(guest).mark_modelled(backlog.counted_to)
    until(lambda: BacklogGauge(guest).read().unmodelled == 0)
    guest.close()
