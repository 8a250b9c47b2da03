import shutil
import socket

import httpx
import msgspec
from playwright.sync_api import expect

from sensestream import RebuildSettings, forget, rebuild
from sensestream.core.model import repository as shelves
from sensestream.core.model.repository import ModelRepository
from sensestream.core.settings import Home
from tests.web.serving import serving


def publish(demo_dir, dir, number, damaged=False):
    """The demo's model under another number, moved onto the shelf whole."""
    model, scratch = ModelRepository(Home(demo_dir)).choose(), dir.with_name("scratch")
    copy = shutil.copytree(model.path, scratch / "models" / f"{number:06d}")
    notice = msgspec.structs.replace(model.manifest.notice, model=number)
    manifest = msgspec.structs.replace(model.manifest, notice=notice)
    (copy / "manifest.json").write_bytes(msgspec.json.encode(manifest))
    if damaged:
        (copy / "words.entries.npy").write_bytes(b"damaged")
    (dir / "models").mkdir(parents=True, exist_ok=True)
    copy.rename(dir / "models" / copy.name)


def test_with_no_store_it_follows_models_and_outlives_damaged_ones(page, demo_dir, tmp_path):
    dir = tmp_path / "data"
    publish(demo_dir, dir, 1, damaged=True)
    page.clock.install()
    with serving(dir) as server, httpx.Client(base_url=server.url, trust_env=False) as api:

        def tagging_model():
            return api.post("/api/tag", json={"text": "bass"}, timeout=60).json()["model"]

        assert api.get("/api/senses?word=bass").status_code == 503
        page.goto(f"{server.url}/#/word/bass")
        expect(page.get_by_role("alert")).to_contain_text("no usable model yet")
        expect(page.locator("footer")).to_contain_text("No model")

        publish(demo_dir, dir, 2)
        server.logged("Tagging with model 2")
        page.clock.fast_forward(5000)
        expect(page.locator(".network a").first).to_be_visible()
        expect(page.locator(".concordance")).to_contain_text("a model and no store")
        refused = api.get("/api/uses?word=bass")
        assert refused.status_code == 404 and "no store" in refused.json()["error"]
        assert api.get("/api/changes").json() == []

        publish(demo_dir, dir, 3, damaged=True)
        server.logged("Refused model 3")
        assert tagging_model() == api.get("/api/status").json()["model"] == 2

        publish(demo_dir, dir, 4)
        server.logged("Tagging with model 4")
        assert tagging_model() == 4
        page.clock.fast_forward(5000)
        page.get_by_role("button", name="Model 4 is out").click()
        expect(page.locator("#news")).to_be_empty()

        shutil.rmtree(dir / "models")
        assert api.get("/api/senses?word=bank").status_code == 200
        assert server.stop() == 0
        assert "Traceback" not in server.log and [*dir.iterdir()] == []
        page.get_by_role("link", name="Changes").click()
        expect(page.get_by_role("alert")).to_contain_text("does not answer")


def test_a_served_old_model_loses_erased_quotes_and_is_kept_only_while_served(demo_copy):
    with (
        serving(demo_copy, "--model", 1) as server,
        httpx.Client(base_url=server.url, trust_env=False) as api,
    ):
        quote = api.get("/api/senses?word=bass").json()[0]["examples"][0]
        forget([quote["document"]], dir=demo_copy)
        rebuild(demo_copy, RebuildSettings(keep_models=1))
        server.logged(r"(?s)model 1\..*Tagging with model 1\.")
        senses = api.get("/api/senses?word=bass")
        assert senses.status_code == 200 and quote["text"] not in senses.text
        assert api.get("/api/status").json()["model"] == 1
        assert server.stop() == 0
    rebuild(demo_copy, RebuildSettings(keep_models=1))
    assert ModelRepository(Home(demo_copy)).numbers() == [3]


def test_the_lease_of_a_server_that_was_killed_runs_out(demo_copy, monkeypatch):
    repository = ModelRepository(Home(demo_copy))
    with monkeypatch.context() as patch:
        patch.setattr(shelves, "LEASE_SECONDS", -1)
        repository.lease(1)
    rebuild(demo_copy, RebuildSettings(keep_models=1))
    assert repository.numbers() == [2]


def test_a_folder_with_neither_store_nor_model_is_an_error(run):
    assert "No model in typo" in run("serve", "--dir", "typo", "--port", 0, code=1).stderr


def test_a_port_in_use_is_an_error(run, demo_dir):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", "--dir", demo_dir, "--port", taken.getsockname()[1], code=2)
    assert "Choose another --host or --port" in result.stderr
