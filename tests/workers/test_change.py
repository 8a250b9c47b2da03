"""What the stream is for: a new sense goes in as text and comes out as an event."""

from tests.services.deployment import until
from tests.workers.texts import DOCUMENTS

SERVERS = {"text": "We back up our files to the cloud.", "word": "cloud"}


def test_new_sense_is_announced_and_tagged_with_no_restart(deployment):
    up = deployment.start("up")

    def sense_once_in_use(id, model):
        up.said(rf"Tagging with model {model}\.")
        deployment.send("contexts", {"id": id, **SERVERS})
        return deployment.answers()[id]["senses"]

    def newest_model():
        return max((notice["model"] for notice in deployment.values("models")), default=0)

    deployment.send("documents", *(d for d in DOCUMENTS if d["time"] < "2026-09"))
    deployment.counted()
    assert sense_once_in_use("before", until(newest_model)) == ["cloud#1"]
    deployment.send("documents", *(d for d in DOCUMENTS if d["time"] >= "2026-09"))
    (event,) = until(
        lambda: [
            event
            for event in deployment.values("sense-events")
            if (event["event"], event["word"]) == ("emerged", "cloud")
        ]
    )
    assert event["sense"] != "cloud#1" and event["after"]["documents"] >= 8
    assert sense_once_in_use("after", until(newest_model)) == [event["sense"]]

    seeds = deployment.folder / "seeds.toml"
    seeds.write_text(
        '[cloud]\nsky.collocates = ["rain"]\nit.collocates = ["server", "file"]\n'
        '[zyzzyva]\nweevil.examples = ["A zyzzyva ate the palm."]\n'  # in no document
    )
    deployment.run("teach", seeds)
    assert sense_once_in_use(
        "taught", until(lambda: newest_model() > event["model"] and newest_model())
    ) == ["cloud#it"]
    assert "starts again" not in up.log


def test_first_model_does_not_wait_for_the_schedule(deployment):
    up = deployment.start("up", "--rebuild-every", "1h")
    up.said("Counting into")
    up.said("Reading 4 partitions")
    deployment.send("documents", *DOCUMENTS)
    up.said("Published model 1")
    assert up.running
