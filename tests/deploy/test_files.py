import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from deploy.kubernetes.workers.follow_store import left_behind, volume_users
from sensestream.core.store.store import Store
from sensestream.workers.runtime.health import FIRST_PORT
from tests.commands import COMMANDS
from tests.deploy.stack import DOCKERFILE, WORKERS, compose_services, from_image
from tests.services.deployment import ROOT
from tests.services.kafka import VERSION
from tests.services.programs import output_of

DEPLOY = ROOT / "deploy"
RULES = yaml.safe_load((DEPLOY / "prometheus" / "alerts.yml").read_text())["groups"][0]["rules"]
JOBS = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())["scrape_configs"]
CHORES = ["follow-store", "maintenance"]
"""Containers that only Kubernetes needs, and that serve nothing."""
SCRAPED = {sd["names"][0]: sd["port"] for job in JOBS for sd in job["dns_sd_configs"]}


def test_promtool_accepts_the_configuration_and_passes_the_rules():
    output_of("promtool", "check", "config", DEPLOY / "prometheus" / "prometheus.yml")
    output_of("promtool", "test", "rules", DEPLOY / "prometheus" / "alerts.test.yml")


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["alert"])
def test_alert_is_tested_and_says_what_to_do(rule):
    assert f'"{rule["alert"]}"' in (DEPLOY / "prometheus" / "alerts.test.yml").read_text()
    name, action = rule["alert"].removeprefix("Sensestream"), rule["annotations"]["action"]
    page = (ROOT / "docs" / "operations.md").read_text().replace("`", "")
    (row,) = (line for line in page.splitlines() if line.startswith(f"| {name} |"))
    assert action.replace('"', "") in row


def test_grafana_is_given_its_dashboard_and_that_dashboard_s_source(services):
    grafana = services["grafana"]
    files = {v["target"]: Path(v["source"]) for v in grafana["volumes"] if v["type"] == "bind"}
    home = grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    provisioned = {}
    for target in files.keys() - {home}:
        provisioned |= yaml.safe_load(files[target].read_text())
    (source,), (provider,) = provisioned["datasources"], provisioned["providers"]
    assert provider["options"]["path"] == str(Path(home).parent)
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"
    panels = json.loads(files[home].read_text())["panels"]
    assert {panel["datasource"]["uid"] for panel in panels if "targets" in panel} == {source["uid"]}


def test_compose_is_pinned_checked_and_private(services):
    assert services.keys() == {"kafka", *WORKERS, "prometheus", "grafana"}
    assert services["kafka"]["image"] == f"apache/kafka:{VERSION}"
    for service in services.values():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"])
        assert service["healthcheck"]["test"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert all(v["type"] == "volume" or v["read_only"] for v in service.get("volumes", []))
        assert not any("PASSWORD" in name for name in service.get("environment", {}))
    assert (
        services["grafana"]["environment"]["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"
    )
    assert re.findall(r"^USER (\d+)", DOCKERFILE, re.MULTILINE) == ["10001"]


def test_every_setting_in_sensestream_env_reaches_every_worker(tmp_path):
    options = (option for name in WORKERS for option in COMMANDS[f"worker {name}"].params)
    own = {option.envvar: "own" for option in options if option.envvar}
    assert "SENSESTREAM_BROKERS" in own
    (tmp_path / "sensestream.env").write_text("".join(f"{name}=own\n" for name in own))
    services = compose_services(tmp_path)
    for name in WORKERS:
        assert own.items() <= services[name]["environment"].items()
        assert services[name]["command"] == ["worker", name]  # a flag would win too


@pytest.mark.parametrize("name", ["parse", "disambiguate"])
def test_nothing_keeps_a_worker_from_being_scaled(name, services):
    assert not {"ports", "container_name", "hostname"} & services[name].keys()


def test_two_containers_share_a_store_when_their_process_ids_differ(services, tmp_path):
    assert (services["count"]["init"], services["rebuild"]["init"]) == (False, True)
    contained = ["unshare", "--map-root-user", "--pid", "--fork"]
    if sys.platform != "linux" or subprocess.run([*contained, "true"]).returncode:
        pytest.skip("This machine gives no process namespaces.")
    Store.open(tmp_path, create=True)
    script = f"""from sensestream.core.store.store import Store
store = Store.open({str(tmp_path)!r})
with store.read():
    print(store.environment.lmdb.reader_check(), flush=True)  # readers that it took for dead
    input()"""
    python, under_init = [sys.executable, "-c", script], ["sh", "-c", '"$@"; exit', "init"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*contained, *under_init, *python], **pipes) as rebuild:
        assert rebuild.stdout.readline() == "0\n"
        assert subprocess.check_output([*contained, *python], input="\n", text=True) == "0\n"
        rebuild.communicate("\n")


def render(folder):
    text = output_of("kubectl", "kustomize", DEPLOY / folder)
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(text)}


@pytest.fixture(scope="module", params=["kubernetes", "kubernetes/external"])
def cluster(request):
    return render(request.param)


def workloads(cluster):
    return [each["spec"] for each in cluster.values() if "template" in each.get("spec", {})]


def containers(cluster):
    pods = (workload["template"] for workload in workloads(cluster))
    return {each["name"]: (pod, each) for pod in pods for each in pod["spec"]["containers"]}


def test_every_container_has_probes_resources_and_no_root(cluster):
    for name, (pod, container) in containers(cluster).items():
        for kind in () if name in CHORES else ("startup", "liveness", "readiness"):
            probe = (
                container[f"{kind}Probe"].get("httpGet") or container[f"{kind}Probe"]["tcpSocket"]
            )
            assert probe["port"] in {port["name"] for port in container["ports"]}
            # A worker that waits for Kafka or a model is unready, and no restart would help it.
            assert kind == "readiness" or probe.get("path") != "/ready"
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
        assert container["resources"]["limits"]["memory"]
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        # Or a service named kafka would set KAFKA_PORT, which its image reads as a setting.
        assert pod["spec"]["enableServiceLinks"] is False


def test_pods_that_share_private_volumes_are_the_image_s_user(cluster):
    user, group = map(int, from_image("USER").split(":"))
    for name in "count", "rebuild", "disambiguate", "maintenance":
        who = containers(cluster)[name][0]["spec"]["securityContext"]
        assert (who["runAsUser"], who["runAsGroup"], who["fsGroup"]) == (user, group, group)
        assert who["fsGroupChangePolicy"] == "OnRootMismatch"


def test_every_volume_of_a_worker_starts_as_the_image_s_user_s(services):
    """Docker gives a new volume the owner of the image's folder, or else root."""
    made = re.findall(r"install -d -o 10001 -g 10001 -m 7[05]0 (.*)", DOCKERFILE)
    mounts = {mount["target"] for name in WORKERS for mount in services[name].get("volumes", [])}
    assert mounts <= set(" ".join(made).split())


def test_everything_that_a_pod_refers_to_exists(cluster):
    claims = {name for kind, name in cluster if kind == "PersistentVolumeClaim"}
    for template in cluster["StatefulSet", "store"]["spec"]["volumeClaimTemplates"]:
        claims.add(f"{template['metadata']['name']}-store-0")
    for workload in workloads(cluster):
        pod = workload["template"]["spec"]
        volumes = {claim["metadata"]["name"] for claim in workload.get("volumeClaimTemplates", [])}
        for volume in pod.get("volumes", []):
            volumes.add(volume["name"])
            if "configMap" in volume:
                assert ("ConfigMap", volume["configMap"]["name"]) in cluster
            if claim := volume.get("persistentVolumeClaim"):
                assert claim["claimName"] in claims
        for container in pod["containers"]:
            assert {mount["name"] for mount in container.get("volumeMounts", [])} <= volumes
            for source in container.get("envFrom", []):
                assert "secretRef" in source or (
                    ("ConfigMap", source["configMapRef"]["name"]) in cluster
                )


@pytest.mark.parametrize("name", WORKERS)
def test_prometheus_looks_where_each_worker_listens(name, cluster, services):
    (pod, container), service = containers(cluster)[name], cluster["Service", name]["spec"]
    assert service["clusterIP"] == "None" and service["selector"] == pod["metadata"]["labels"]
    assert container["args"] == [*services[name]["command"], "--metrics-port", str(SCRAPED[name])]
    assert container["ports"][0]["containerPort"] == SCRAPED[name] == FIRST_PORT[name]
    assert services[name]["environment"]["DEFAULT_METRICS_PORT"] == str(SCRAPED[name])
    assert container["image"] == f"sensestream:{version('sensestream')}"


def test_kubernetes_runs_what_compose_runs(services):
    found = containers(render("kubernetes"))
    assert found.keys() == {*services, *CHORES}
    for name in services.keys() - WORKERS:
        assert found[name][1]["image"] == services[name]["image"]
    assert {v["name"] for v in found["kafka"][1]["env"]} == services["kafka"]["environment"].keys()
    assert found["count"][0] is found["rebuild"][0]
    assert found["count"][0]["spec"]["shareProcessNamespace"]


def test_with_models_on_s3_a_disambiguator_may_run_anywhere():
    cluster = render("kubernetes/external")
    pod, _ = containers(cluster)["disambiguate"]
    assert not {"volumes", "affinity"} & pod["spec"].keys()
    assert not [name for _, name in cluster if name.startswith("follow-store")]


@pytest.mark.parametrize(
    ("leader", "claim", "deleted"),
    [
        ({"app": "store", "node": "new"}, "models", ["old"]),
        ({"app": "maintenance", "node": "new"}, "models", ["old"]),
        ({"app": "store", "node": "old"}, "models", []),
        ({"app": "store", "node": None}, "models", []),
        ({"app": "store", "node": "new", "deletionTimestamp": "now"}, "models", []),
        ({"app": "store", "node": "new"}, "other", []),
    ],
)
def test_only_disambiguators_that_keep_the_volume_from_the_store_are_deleted(
    leader, claim, deleted
):
    def pod(app, node, **metadata):
        spec = {"volumes": [{"configMap": {}}, {"persistentVolumeClaim": {"claimName": claim}}]}
        metadata |= {"name": app, "labels": {"app": app}}
        return {"metadata": metadata, "spec": spec | ({"nodeName": node} if node else {})}

    pods = [pod(**leader), pod("disambiguate", "old"), pod("disambiguate", None)]
    assert [each.node for each in left_behind(volume_users(pods))] == deleted
