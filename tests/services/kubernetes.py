"""A real Kubernetes control plane on loopback: etcd, API server, controllers and scheduler."""

import json
import secrets
import signal
import ssl
import subprocess
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.services.deployment import PATIENCE, Worker
from tests.services.kafka import make_certificate
from tests.services.ports import free_port
from tests.services.programs import program

_CONTROLLERS = "deployment,replicaset,statefulset,serviceaccount,persistentvolume-binder"


class ControlPlane:
    """It has no nodes, and so starts no container."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self._token, self._port = secrets.token_hex(), free_port()
        self.url = f"https://localhost:{self._port}"
        self.certificate, self._key = make_certificate(self.folder, "api")
        trusting = ssl.create_default_context(cafile=self.certificate)
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trusting)
        )
        self._config = self._write_config()
        self.kubectl_command = [program("kubectl"), f"--kubeconfig={self._config}"]
        self.kubectl_command += [f"--cache-dir={self.folder / 'cache'}"]

    def _write_config(self):
        cluster = {"server": self.url, "certificate-authority": str(self.certificate)}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self._token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (self.folder / "kubeconfig").write_text(json.dumps(config))
        (self.folder / "tokens.csv").write_text(f"{self._token},test,test,system:masters\n")
        return self.folder / "kubeconfig"

    def __enter__(self):
        with ExitStack() as self._servers:
            self._start_api_server(self._start_etcd()).wait_for(self._ready)
            client = {"kubeconfig": self._config, "secure-port": 0, "leader-elect": "false"}
            self._start("kube-controller-manager", client | {"controllers": _CONTROLLERS})
            self._start("kube-scheduler", client)
            self._servers = self._servers.pop_all()
        return self

    def __exit__(self, *error):
        self._servers.close()

    def _start(self, name, options):
        command = [program(name), *(f"--{key}={value}" for key, value in options.items())]
        server = Worker(name, command, {}, self.folder / f"{name}.log")
        self._servers.callback(server.stop, signal.SIGKILL)
        return server

    def _start_etcd(self):
        url = f"http://127.0.0.1:{free_port()}"
        options = {"listen-client-urls": url, "advertise-client-urls": url}
        self._start("etcd", options | {"listen-peer-urls": "http://127.0.0.1:0"})
        return url

    def _start_api_server(self, etcd):
        options = {
            "etcd-servers": etcd,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",  # any other refuses a loopback address
            "secure-port": self._port,
            "tls-cert-file": self.certificate,
            "tls-private-key-file": self._key,
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": self.url,
            "service-account-key-file": self._key,
            "service-account-signing-key-file": self._key,
            "service-cluster-ip-range": "10.0.0.0/24",
            "disable-admission-plugins": "TaintNodesByCondition",  # no kubelet would lift the taint
        }
        return self._start("kube-apiserver", options)

    def _ready(self):
        with suppress(OSError):
            return self._send("GET", "/readyz") == b"ok"

    def _send(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": kind}
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        with self._opener.open(request, timeout=PATIENCE) as response:
            return response.read()

    def request(self, method, path, body=None):
        """Call the core API."""
        return json.loads(self._send(method, f"/api/v1/{path}", body))

    def kubectl(self, *arguments, input=None, status=0):
        command = [*self.kubectl_command, *map(str, arguments)]
        result = subprocess.run(
            command, input=input, env={}, capture_output=True, text=True, timeout=PATIENCE
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result
