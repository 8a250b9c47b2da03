import httpx

from sensestream import Model
from tests.web.serving import serving
from tests.workers.texts import DOCUMENTS

GRILLED = {"text": "He grilled a fat bass.", "word": "bass"}


def test_workers_build_and_tag_with_the_encoder_and_the_server_agrees(deployment):
    (deployment.folder / "watch.txt").write_text("bass\n")
    up = deployment.start("up", "--watch", deployment.folder / "watch.txt", "--budget", "0s")
    deployment.send("documents", *DOCUMENTS)
    tokens = deployment.counted().tokens

    def whole():
        model = Model.open(deployment.dir) if "Published model" in up.log else None
        return model if model and model.inventory.provenance.tokens == tokens else None

    model = up.wait_for(whole)
    up.said(rf"Tagging with model {model.number}\.")
    deployment.send("contexts", {"id": "grilled", **GRILLED})
    (sense,) = deployment.answers()["grilled"]["senses"]
    assert model.senses(sense)[0].contextual and "trout" in model.senses(sense)[0].clues
    with serving(deployment.dir) as server, httpx.Client(trust_env=False, timeout=60) as client:
        assert client.post(f"{server.url}/api/tag", json=GRILLED).json()["senses"] == [sense]
        assert client.get(f"{server.url}/api/status").json()["contextual"] == ["bass"]
