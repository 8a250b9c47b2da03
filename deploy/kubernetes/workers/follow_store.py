"""Deletes disambiguators that keep the models' volume on a node that the store has left.

The volume attaches to one node at a time, and Kubernetes never moves a running pod, so store-0
would wait for it for ever. The disambiguators' successors are scheduled beside the store.

python follow_store.py API_URL SERVICE_ACCOUNT_FOLDER
"""

import json
import ssl
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any, NamedTuple

PAUSE = 5.0


class Pod(NamedTuple):
    name: str
    app: str
    node: str


def call(server: str, account: Path, method: str, path: str) -> Any:
    """Ask about this namespace's pods. The token is read each time, since it is rotated."""
    url = f"{server}/api/v1/namespaces/{(account / 'namespace').read_text()}/pods{path}"
    headers = {"Authorization": f"Bearer {(account / 'token').read_text()}"}
    request = urllib.request.Request(url, headers=headers, method=method)
    trust = ssl.create_default_context(cafile=account / "ca.crt")
    with urllib.request.urlopen(request, context=trust, timeout=30) as response:
        return json.load(response)


def volume_users(pods: list[Any]) -> list[Pod]:
    """The pods that have a node, use the models' volume, and are not ending."""
    users = []
    for pod in pods:
        metadata, spec = pod["metadata"], pod["spec"]
        claims = (volume.get("persistentVolumeClaim", {}) for volume in spec.get("volumes", []))
        placed = "nodeName" in spec and "deletionTimestamp" not in metadata
        if placed and any(claim.get("claimName") == "models" for claim in claims):
            users.append(Pod(metadata["name"], metadata["labels"]["app"], spec["nodeName"]))
    return users


def left_behind(users: list[Pod]) -> list[Pod]:
    """None while the store has no node: until then they can go on tagging."""
    wanted = {pod.node for pod in users if pod.app != "disambiguate"}
    return [pod for pod in users if wanted and pod.node not in wanted]


def follow(server: str, account: Path) -> None:
    ours = "?labelSelector=app+in+(store,maintenance,disambiguate)"
    while True:
        try:
            for pod in left_behind(volume_users(call(server, account, "GET", ours)["items"])):
                call(server, account, "DELETE", f"/{pod.name}")
                print(f"Deleted {pod.name}, which kept the models on {pod.node}.", flush=True)
        except OSError as error:
            print(f"The API server failed ({error}). Trying again.", flush=True)
        time.sleep(PAUSE)


if __name__ == "__main__":
    follow(sys.argv[1], Path(sys.argv[2]))
