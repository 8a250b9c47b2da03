"""Liveness and readiness, and the HTTP server for them and the metrics."""

import errno
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from sensestream.core.errors import UsageError
from sensestream.workers.settings import WorkerKind
from .metrics import Metrics

FIRST_PORT: dict[WorkerKind, int] = {
    "parse": 9600,
    "count": 9700,
    "rebuild": 9800,
    "disambiguate": 9900,
}


class Health:
    """A worker is live while it beats, which it does on progress and on having nothing to do."""

    def __init__(self, stuck_after: float) -> None:
        self.waiting: str | None = "starting"
        """Why the worker is not at work, if it is not."""
        self.connected = True
        self._stuck_after = stuck_after
        self.beat()

    def beat(self) -> None:
        self._last_beat = time.monotonic()

    def why_not_live(self) -> str | None:
        silence = time.monotonic() - self._last_beat
        return f"stuck: no progress for {silence:.0f} s" if silence > self._stuck_after else None

    def why_not_ready(self) -> str | None:
        return self.why_not_live() or (self.waiting if self.connected else "Kafka does not answer")


def serve_health(health: Health, metrics: Metrics, host: str, port: int | None) -> int:
    """Serve /metrics, /live and /ready from a thread, and return the port."""
    checks = {"/live": health.why_not_live, "/ready": health.why_not_ready}
    metrics.live.set_function(lambda: health.why_not_live() is None)
    metrics.ready.set_function(lambda: health.why_not_ready() is None)

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                status, body = 200, generate_latest(metrics.registry)
            elif path in checks:
                problem = checks[path]()
                status, body = 503 if problem else 200, f"{problem or 'ok'}\n".encode()
            else:
                status, body = 404, b"Try /metrics, /live or /ready.\n"
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: object, client_address: object) -> None:
            """A prober that hangs up early is no news."""

    first = FIRST_PORT[metrics.kind]
    candidates = [*range(first, first + 100), 0] if port is None else [port]
    for candidate in candidates:
        try:
            server = Server((host, candidate), Handler)
            break
        except (OSError, OverflowError) as error:
            if port is not None or getattr(error, "errno", None) != errno.EADDRINUSE:
                raise UsageError(
                    f"Cannot serve metrics on {host}:{candidate}: {error}. "
                    "Choose another --metrics-host or --metrics-port."
                ) from None
    threading.Thread(target=server.serve_forever, args=[5], daemon=True).start()
    return server.server_port
