"""A real reverse proxy, nginx, on loopback."""

import signal
import socket
from contextlib import contextmanager
from pathlib import Path

from tests.services.deployment import Worker
from tests.services.ports import free_port
from tests.services.programs import program

_TEMPORARY = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"


@contextmanager
def nginx(folder, locations):
    """Yields the port of a server that has these `location` blocks."""
    folder, port = Path(folder), free_port()
    paths = " ".join(f"{name}_temp_path {name};" for name in _TEMPORARY)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port}; {locations} }} }}"
    )
    command = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    server = Worker("nginx", command, {}, folder / "nginx.log")
    try:
        server.wait_for(lambda: _listens(port))
        yield port
    finally:
        server.stop(signal.SIGKILL)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
