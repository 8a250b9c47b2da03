"""The manifests, on a real control plane. The tests go in order: the last changes the overlay."""

import shutil

import pytest

from sensestream import Model, learn
from sensestream.core.messages import Document
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from sensestream.workers.bookmark import Bookmark
from tests.deploy.nodes import Nodes, claims_of
from tests.deploy.procedures import follow, procedures
from tests.services.deployment import ROOT, until
from tests.services.kubernetes import ControlPlane
from tests.services.programs import output_of

MANIFESTS = ROOT / "deploy" / "kubernetes"
STRICTLY = ["apply", "--validate=strict", "--warnings-as-errors"]
REPLICAS = dict.fromkeys(["kafka", "store", "follow-store", "prometheus", "grafana"], 1)
REPLICAS |= {"parse": 2, "disambiguate": 2}


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("kubernetes")) as plane:
        plane.kubectl(*STRICTLY, "--kustomize", MANIFESTS)
        yield plane


@pytest.fixture(scope="module")
def nodes(plane, tmp_path_factory):
    with Nodes(plane, tmp_path_factory.mktemp("volumes")) as nodes:
        nodes.add("first")
        until(lambda: nodes.running("store") and len(nodes.running("disambiguate")) == 2)
        yield nodes


def test_every_pod_is_admitted_and_scheduled(nodes):
    until(lambda: {app: len(nodes.running(app)) for app in REPLICAS} == REPLICAS)
    assert len(nodes.pods()) == sum(REPLICAS.values())


@pytest.mark.parametrize(
    ("right", "wrong", "refusal"),
    [
        ("workingDir:", "workDir:", "unknown field"),
        ("containerPort: 9600", "containerPort: 96000", "must be between 1 and 65535"),
        ("runAsNonRoot: true", "runAsNonRoot: false", "would violate PodSecurity"),
    ],
)
def test_broken_manifest_is_refused(plane, right, wrong, refusal):
    manifests = output_of("kubectl", "kustomize", MANIFESTS).split("\n---\n")
    broken = next(each for each in manifests if right in each).replace(right, wrong)
    result = plane.kubectl(*STRICTLY, "--dry-run=server", "-f", "-", input=broken, status=1)
    assert refusal in result.stderr


def test_disambiguators_follow_a_store_that_moves(plane, nodes):
    nodes.add("second")
    plane.kubectl("cordon", "first")
    plane.kubectl("-n", "sensestream", "delete", "pod", "store-0")
    until(lambda: [pod["spec"].get("nodeName") for pod in nodes.pods("store")] == ["second"])
    assert (nodes.running("store"), nodes.running("disambiguate")) == ([], ["first"] * 2)

    follower = nodes.start("follow-store")
    until(lambda: nodes.running("store") + nodes.running("disambiguate") == ["second"] * 3)
    assert follower.log.count("Deleted disambiguate-") == len(follower.log.splitlines()) == 2
    plane.kubectl("uncordon", "first")


def test_backup_is_restored_on_new_volumes_as_documented(nodes, demo_dir, deployment, tmp_path):
    back_up, enter, discard, restore, rewind, leave, tidy = procedures("With Kubernetes")
    data, models, backups = map(nodes.volume, ["data-store-0", "models", "backups"])
    home = Home(data, str(models))
    shutil.copytree(demo_dir, data, ignore=shutil.ignore_patterns("models"), dirs_exist_ok=True)
    shutil.copytree(demo_dir / "models", models, dirs_exist_ok=True)
    follow(back_up, nodes, tmp_path)
    assert not any(backups.iterdir())

    for volume in data, models:
        shutil.rmtree(volume)
    learn([Document("The workers of a new cluster have begun on their own.")], dir=home)
    nodes.overrides = {
        f"SENSESTREAM_{name}": deployment.environment[f"SENSESTREAM_{name}"]
        for name in ("BROKERS", "TOPIC_PREFIX")
    }
    follow(enter, nodes, tmp_path)
    assert not nodes.pods("store") + nodes.pods("parse")
    for procedure in discard, restore, rewind, leave, tidy:
        follow(procedure, nodes, tmp_path)
    assert not nodes.pods("maintenance")

    store = Store.open(data)
    assert store.totals().digest == Store.open(demo_dir).totals().digest
    assert Bookmark.load(store, deployment.topics.name("features"))
    assert Model.open(home).senses("bass") == Model.open(demo_dir).senses("bass")
    assert not any(backups.iterdir()) and not (data / "old-store").exists()
    until(lambda: {app: len(nodes.running(app)) for app in REPLICAS} == REPLICAS)


def test_external_overlay_is_accepted_and_runs_without_the_models_volume(plane, nodes):
    plane.kubectl(*STRICTLY, "--kustomize", MANIFESTS / "external")

    def on_s3(app):
        pods = nodes.pods(app)
        moved = not any("models" in claims_of(pod) for pod in pods)
        return moved and len(pods) == len(nodes.running(app)) == REPLICAS[app]

    until(lambda: on_s3("store") and on_s3("disambiguate"))
