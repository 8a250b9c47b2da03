"""Stands in for the nodes and disks of a cluster whose control plane is real.

No container starts. A pod is marked as running once it has a node and no pod on another node has
one of its volumes, which is how ReadWriteOnce works. `kubectl exec` runs a process on folders.
"""

import re
import shlex
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError

from tests.deploy.procedures import in_container
from tests.deploy.stack import image_environment
from tests.services.deployment import Worker

_OURS = "namespaces/sensestream"
_ROOM = {"cpu": "16", "memory": "64Gi", "pods": "100"}
_RUNNING = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}


def claims_of(pod):
    """Each volume's claim, by the volume's name."""
    volumes = (each for each in pod["spec"].get("volumes", []) if "persistentVolumeClaim" in each)
    return {each["name"]: each["persistentVolumeClaim"]["claimName"] for each in volumes}


class Nodes:
    def __init__(self, plane, folder):
        self.plane, self.folder = plane, folder
        self.overrides = {}
        """Variables that win over the manifests', such as where Kafka is."""
        self._processes = []
        self._done, self._thread = threading.Event(), ThreadPoolExecutor(1)

    def __enter__(self):
        self._tending = self._thread.submit(self._tend)
        return self

    def __exit__(self, *error):
        for process in self._processes:
            process.stop()
        self._done.set()
        self._tending.result()

    def add(self, name):
        metadata = {"name": name, "labels": {"kubernetes.io/hostname": name}}
        self.plane.request("POST", "nodes", {"metadata": metadata, "status": {"capacity": _ROOM}})

    def pods(self, app=None):
        query = f"?labelSelector=app={app}" if app else ""
        return self.plane.request("GET", f"{_OURS}/pods{query}")["items"]

    def running(self, app):
        """The node of each of its pods that runs."""
        pods = (pod for pod in self.pods(app) if "deletionTimestamp" not in pod["metadata"])
        return [pod["spec"]["nodeName"] for pod in pods if pod["status"]["phase"] == "Running"]

    def volume(self, claim):
        (self.folder / claim).mkdir(exist_ok=True)
        return self.folder / claim

    def _tend(self):
        while not self._done.wait(0.2):
            with suppress(HTTPError):  # a pod went meanwhile
                self._tend_pods()
                self._provide_volumes()

    def _tend_pods(self):
        placed = [pod for pod in self.pods() if "nodeName" in pod["spec"]]
        attached = {}
        for pod in sorted(placed, key=lambda pod: pod["status"]["phase"] != "Running"):
            path, node = f"{_OURS}/pods/{pod['metadata']['name']}", pod["spec"]["nodeName"]
            free = all(attached.setdefault(c, node) == node for c in claims_of(pod).values())
            if "deletionTimestamp" in pod["metadata"]:
                same = {"uid": pod["metadata"]["uid"]}
                self.plane.request("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": same})
            elif free and pod["status"]["phase"] == "Pending":
                self.plane.request("PATCH", f"{path}/status", _RUNNING)

    def _provide_volumes(self):
        claims = self.plane.request("GET", f"{_OURS}/persistentvolumeclaims")["items"]
        for claim in (claim for claim in claims if claim["status"]["phase"] == "Pending"):
            name = claim["metadata"]["name"]
            disk = {
                "capacity": claim["spec"]["resources"]["requests"],
                "accessModes": claim["spec"]["accessModes"],
                "csi": {"driver": "test", "volumeHandle": name},
                "claimRef": {key: claim["metadata"][key] for key in ("namespace", "name", "uid")},
            }
            with suppress(HTTPError):  # made last time, and not yet bound
                volume = {"metadata": {"name": name}, "spec": disk}
                self.plane.request("POST", "persistentvolumes", volume)

    def start(self, app):
        """Run the app's script as a process, with the rights of its pod's service account."""
        (pod,) = self.pods(app)
        (container,), name = pod["spec"]["containers"], pod["spec"]["serviceAccountName"]
        folder = self.volume(app)
        scripts = pod["spec"]["volumes"][0]["configMap"]["name"]
        files = self.plane.request("GET", f"{_OURS}/configmaps/{scripts}")["data"] | {
            "namespace": pod["metadata"]["namespace"],
            "token": self.plane.kubectl("-n", "sensestream", "create", "token", name).stdout,
            "ca.crt": self.plane.certificate.read_text(),
        }
        for file, text in files.items():
            (folder / file).write_text(text.strip())
        here = {
            "https://kubernetes.default.svc": self.plane.url,
            "/var/run/secrets/kubernetes.io/serviceaccount": folder,
        }
        _, script = container["command"]
        script = Path(script).relative_to(container["volumeMounts"][0]["mountPath"])
        command = [sys.executable, script, *(here[argument] for argument in container["args"])]
        self._processes.append(Worker(app, command, {}, folder / "log"))
        return self._processes[-1]

    def translate(self, line):
        """A line of the docs, for a shell here."""
        found = re.search(r"kubectl -n sensestream exec (-i )?(?:deployment/)?(\S+) -- (.*)", line)
        if not found:
            return line.replace("kubectl", shlex.join(["env", "-i", *self.plane.kubectl_command]))
        attached, name, command = found.groups()
        assert attached or "<" not in command, "Without -i, the container gets no input."
        (pod,) = (pod for pod in self.pods() if pod["metadata"]["name"].startswith(name))
        assert pod["status"]["phase"] == "Running"
        return line[: found.start()] + self._in_pod(pod, command)

    def _in_pod(self, pod, command):
        containers, notes = pod["spec"]["containers"], pod["metadata"].get("annotations", {})
        name = notes.get("kubectl.kubernetes.io/default-container", containers[0]["name"])
        (container,) = (each for each in containers if each["name"] == name)
        claims, mounts = claims_of(pod), container["volumeMounts"]
        volumes = {mount["mountPath"]: self.volume(claims[mount["name"]]) for mount in mounts}
        settings = container["envFrom"][0]["configMapRef"]["name"]
        given = self.plane.request("GET", f"{_OURS}/configmaps/{settings}")["data"]
        variables = {k: volumes.get(v, v) for k, v in (image_environment() | given).items()}
        return in_container(
            command,
            volumes=volumes,
            working_dir=container["workingDir"],
            variables=variables | self.overrides,
        )
