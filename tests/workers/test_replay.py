"""Dead letters from someone's own topic, which is both learnt from and tagged."""

import json
import shutil

from tests.services.deployment import Deployment
from tests.workers.texts import BASS


def test_replay_keeps_to_our_topics_the_first_stamp_and_the_worker(broker, demo_dir, tmp_path):
    with Deployment(broker, tmp_path, documents_topic="mail", contexts_topic="mail") as deployment:
        shutil.copytree(demo_dir, deployment.dir)
        deployment.make_topic("documents", {"message.timestamp.type": "LogAppendTime"})
        wrong = [
            deployment.start(kind, "--text-field", "typo") for kind in ("parse", "disambiguate")
        ]
        deployment.start("count")
        for id in ("kept", "erased", "corrected"):
            deployment.send("documents", {"id": id, "body": BASS["text"]})
        deployment.send("documents", None, key="erased")
        before = deployment.counted().documents
        deployment.answers()
        assert [worker.stop() for worker in wrong] == [0, 0]

        parse = deployment.start("parse", "--text-field", "body")
        tagger = deployment.start("disambiguate", "--text-field", "body")
        deployment.send("documents", {"id": "corrected", "body": "A boat."})
        deployment.counted()
        deployment.answers()
        theirs, answers = deployment.records("documents"), deployment.watermarks("annotations").end

        # The workers' groups know their topic, so the command need not be told.
        for name in ("DOCUMENTS", "CONTEXTS"):
            del deployment.environment[f"SENSESTREAM_{name}_TOPIC"]
        outcome = json.loads(deployment.run("dead-letters", "replay", "--json").stdout)
        assert outcome == {"sent": 4, "erased": 2, "lost": []}
        for kind in ("parse", "disambiguate"):
            deployment.drained(kind, "replays")

        assert deployment.records("documents") == theirs
        assert deployment.counted().documents == before + 2
        with deployment.store.read() as snapshot:
            kept, corrected = (
                snapshot.document(snapshot.head(id).number) for id in ("kept", "corrected")
            )
        assert corrected.text == "A boat."
        assert abs(kept.time.timestamp() * 1000 - theirs[0].time_ms) < 1
        later = [r for r in deployment.records("annotations") if r.offset >= answers[r.partition]]
        replayed = [json.loads(record.value) for record in later]
        assert sorted(answer["id"] for answer in replayed) == ["corrected", "kept"]
        assert all(answer["senses"] for answer in replayed)
        assert parse.metric("messages_total") == tagger.metric("messages_total") == 1 + 2
        assert "Replayed 0 " in deployment.run("dead-letters", "replay").stderr
