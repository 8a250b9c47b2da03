import json
import os
import shutil
import signal
import socket
import uuid
from datetime import UTC, datetime

import numpy as np
import pytest
import s3fs
from playwright.sync_api import expect

from sensestream import forget, name_senses, rebuild
from sensestream.core.errors import DamagedModelError, ModelError
from sensestream.core.messages import ModelNotice
from sensestream.core.model import locations as places
from sensestream.core.model.format import Provenance
from sensestream.core.model.repository import ModelRepository
from sensestream.core.settings import Home, cache_dir
from tests.quotes import first_quote, holders
from tests.services.browser import chromium, watched_tab
from tests.services.deployment import until
from tests.services.seaweedfs import BUCKET, READER, SeaweedFS
from tests.web.serving import serving
from tests.workers.texts import BASS


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        server = SeaweedFS(tmp_path_factory.mktemp("s3"))
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in server.environment().items():
            patch.setenv(name, value)
        with server:
            yield server


@pytest.fixture
def url(server):
    s3fs.S3FileSystem.clear_instance_cache()  # a client keeps the credentials that it first found
    return f"s3://{BUCKET}/{uuid.uuid4().hex}"


@pytest.fixture
def shelf_at(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda url: ModelRepository(Home(tmp_path / "data", url))


def publish(repository, number):
    notice = ModelNotice(number, datetime.now(UTC), "grounded", 0, 0)
    repository.publish(notice, Provenance("none", {}), {"a": np.arange(number), "z": np.ones(99)})


def own_cache(folder):
    """A cache of one worker's own, as on another host, with the spaCy pipeline already there."""
    (folder / "sensestream").mkdir(parents=True)
    if (cache_dir() / "pipelines").exists():
        (folder / "sensestream" / "pipelines").symlink_to(cache_dir() / "pipelines")
    return {"XDG_CACHE_HOME": str(folder)}


def test_disambiguator_with_no_shared_disk_loads_and_swaps(server, url, deployment, demo_dir):
    shutil.copytree(demo_dir / "store", deployment.dir / "store")
    common, elsewhere = (
        deployment.environment | {"SENSESTREAM_MODELS": url},
        deployment.folder / "b",
    )
    deployment.environment = common | server.environment(READER) | own_cache(elsewhere)
    tagger = deployment.start("disambiguate", "--dir", elsewhere / "data")
    deployment.environment = common | own_cache(deployment.folder / "a")
    deployment.start("rebuild", "--keep-models", 1)

    def answer():
        deployment.send("contexts", BASS | {"id": "q"})
        return deployment.answers()["q"]

    first = answer()
    assert first["model"] == 1 and first["senses"][0].startswith("bass#")

    deployment.run("forget", "sample-002")
    tagger.said("Tagging with model 2")
    second = answer()
    assert (second["model"], second["senses"]) == (2, first["senses"])

    until(lambda: ModelRepository(Home(models=url)).numbers() == [2])
    server.server.process.send_signal(signal.SIGSTOP)
    try:
        assert answer()["model"] == 2, "tagging needs no S3"
    finally:
        server.server.process.send_signal(signal.SIGCONT)
    assert not (deployment.dir / "models").exists() and not (elsewhere / "data").exists()
    senses = deployment.run("senses", "bass", "--json", "--dir", elsewhere / "data").stdout
    assert first["senses"][0] in [json.loads(line)["sense"] for line in senses.splitlines()]


@pytest.mark.parametrize("form", ["{url}", "{url}/", "file://{folder}/new", "memory://{folder}"])
def test_pruning_keeps_the_newest_and_the_pinned(form, url, shelf_at, tmp_path):
    repository = shelf_at(form.format(url=url, folder=tmp_path))
    assert repository.numbers() == []
    for number in range(1, 5):
        publish(repository, number)
    repository.pin(2)
    repository.prune(1)
    assert repository.numbers() == [2, 4]
    assert repository.choose()["a"].tolist() == [0, 1, 2, 3]
    with pytest.raises(ModelError, match=r"No model 3 in .*, which has: 2, 4"):
        repository.choose(3)


def test_upload_cut_short_is_no_model_and_leaves_nothing_in_the_next(server, url, shelf_at):
    repository, files = shelf_at(url), server.client()
    files.pipe_file(f"{url}/000001/half.npy", b"half")
    assert repository.numbers() == []
    publish(repository, 1)
    names = [path.rpartition("/")[2] for path in files.find(url)]
    assert names == ["a.npy", "manifest.json", "z.npy"]


@pytest.mark.parametrize("content", [None, b"", b"something else"])
def test_damaged_model_is_refused_by_its_url_and_loads_once_mended(content, server, url, shelf_at):
    repository, files, path = shelf_at(url), server.client(), f"{url}/000001/z.npy"
    publish(repository, 1)
    sound = files.cat_file(path)
    files.rm(path) if content is None else files.pipe_file(path, content)
    with pytest.raises(DamagedModelError, match=f"The model in {url}/000001 is damaged"):
        repository.choose()
    files.pipe_file(path, sound)
    assert repository.choose()["z"].sum() == 99


def test_cache_keeps_the_models_last_used(server, url, shelf_at):
    repository = shelf_at(url)
    for number in range(1, 5):
        publish(repository, number)
    opened = {number: repository.open(number) for number in (1, 2, 3, 1, 4)}
    assert [number for number, folder in opened.items() if folder.path.exists()] == [1, 3, 4]
    assert opened[2]["a"].tolist() == [0, 1], "a model in use outlives its copy"
    server.client().rm(f"{url}/000004/z.npy")
    assert repository.open(4)["z"].sum() == 99, "and none is downloaded twice"


def deny(server, action, resource):
    """To everyone, by the bucket's policy."""
    resource = f"arn:aws:s3:::{resource.removeprefix('s3://')}"
    rule = {"Effect": "Deny", "Principal": "*", "Action": action, "Resource": resource}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [rule]})
    server.client().call_s3("put_bucket_policy", Bucket=BUCKET, Policy=policy)


def refused(request, *arguments):
    try:
        request(*arguments)
    except PermissionError:
        return True
    except FileNotFoundError:
        pass
    return False


def test_a_key_with_no_right_to_the_bare_prefix_starts(server, url, shelf_at):
    deny(server, "s3:GetObject", url)
    until(lambda: refused(server.client().find, url))
    repository = shelf_at(url)
    assert repository.numbers() == []
    for number in (1, 2):
        publish(repository, number)
    repository.prune(1)
    assert repository.numbers() == [2]


def test_pruning_that_is_refused_fails_aloud(server, url, demo_copy, run):
    rebuilding = "rebuild", "--dir", demo_copy, "--models", url, "--keep-models", 1
    run(*rebuilding)
    deny(server, "s3:DeleteObject", f"{url}/*")
    until(lambda: refused(server.client().rm_file, f"{url}/absent"))
    said = run(*rebuilding, code=1).stderr
    assert "Model 3 is published, but old models cannot be pruned" in said and "delete" in said


def test_neither_the_bucket_nor_a_readers_cache_quotes_an_erased_document(
    server, url, demo_copy, tmp_path, monkeypatch
):
    home, publisher = Home(demo_copy, url), own_cache(tmp_path / "publisher")["XDG_CACHE_HOME"]
    monkeypatch.setenv("XDG_CACHE_HOME", publisher)
    rebuild(home)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "reader"))
    reader, quote = ModelRepository(home), first_quote(home)
    assert holders(tmp_path / "reader", quote.text.encode())

    monkeypatch.setenv("XDG_CACHE_HOME", publisher)
    forget([quote.document], dir=home)
    rebuild(home)
    assert reader.numbers() == [2, 3]
    server.client().get(url, str(tmp_path / "bucket"), recursive=True)
    for folder in ("bucket", "reader", "publisher"):
        assert not holders(tmp_path / folder, quote.text.encode())
    assert reader.open(2).manifest.notice.model == 2


def test_reader_cannot_publish_and_is_told_so(url, shelf_at, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", READER)
    with pytest.raises(ModelError, match="Access Denied"):
        publish(shelf_at(url), 1)


def test_wrong_secret_is_one_line_that_does_not_show_it(url, run):
    error = run("status", "--models", url, env={"AWS_SECRET_ACCESS_KEY": "hunter2"}, code=1).stderr
    assert "signature" in error and "hunter2" not in error and error.count("\n") == 1


def test_missing_bucket_is_not_taken_for_an_empty_one(url, shelf_at):
    with pytest.raises(ModelError, match=r"s3://misspelt/models: .*bucket does not exist"):
        shelf_at("s3://misspelt/models").numbers()


@pytest.mark.parametrize(
    ("listens", "cause"), [(False, "Could not connect"), (True, "does not answer")]
)
def test_wrong_endpoint_is_named(listens, cause, url, shelf_at, monkeypatch):
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if listens:
            mute.listen()
            monkeypatch.setattr(places, "_PATIENCE", 0.5)
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{mute.getsockname()[1]}")
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        with pytest.raises(ModelError, match=cause):
            shelf_at(url).numbers()


@pytest.mark.parametrize("scheme", ["memory", "unheard-of"])
def test_password_in_a_url_is_not_shown(scheme, shelf_at):
    with pytest.raises(ModelError, match=f"{scheme}://host/models") as caught:
        shelf_at(f"{scheme}://user:hunter2@host/models").choose()
    assert "hunter2" not in str(caught.value)


def test_explorer_with_no_store_shows_and_follows_models(
    server, url, demo_copy, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", own_cache(tmp_path / "cache")["XDG_CACHE_HOME"])
    model = ModelRepository(Home(demo_copy)).choose()
    notice, provenance = model.manifest.notice, model.manifest.provenance
    ModelRepository(Home(demo_copy, url)).publish(notice, provenance, model.parts())
    reader = os.environ | server.environment(READER)
    with (
        serving(tmp_path / "elsewhere", "--models", url, env=reader) as explorer,
        chromium() as browser,
        watched_tab(browser) as page,
    ):
        page.clock.install()
        page.goto(f"{explorer.url}/#/tag?text=She+plays+bass.")
        expect(page.locator("footer")).to_contain_text("Model 1")
        with page.expect_response("**/api/status"):  # which tells the page its model
            page.locator(".verdict h2 a").click()
        expect(page.locator(".network a").first).to_be_visible()
        expect(page.locator(".concordance")).to_contain_text("a model and no store")
        card = page.locator(".sense[aria-current=true]")
        name_senses({card.get_attribute("data-sense"): "music"}, dir=Home(demo_copy, url))
        explorer.logged("Tagging with model 2")
        page.clock.fast_forward(5000)
        page.get_by_role("button", name="Model 2 is out").click()
        expect(card.locator(".id")).to_have_text("#music")
        page.get_by_role("link", name="Changes").click()
        expect(page.get_by_text("Nothing has changed so far")).to_be_visible()
    assert not (tmp_path / "elsewhere").exists()
