"""Runs the application: the socket, the log, and the thread that follows new models."""

import ipaddress
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import uvicorn

from sensestream.core.errors import ModelError, UsageError
from sensestream.core.logs import log, start_logging
from sensestream.core.model.ledger import FILE as LEDGER
from sensestream.core.model.repository import LEASE_SECONDS, ModelRepository
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from sensestream.core.tagging.settings import TagSettings
from .settings import ServeSettings


def serve(home: Home, settings: ServeSettings, tag: TagSettings) -> None:
    """Returns when interrupted."""
    start_logging("serve")
    if not (home.models or Store.exists(home.dir) or ModelRepository(home).numbers()):
        ModelRepository(home).choose()  # raises: with no store, no model is on its way
    if settings.edit:
        _require_editable(home, tag)
    with _listen(settings) as listener, _leased(home, tag.model):
        from .app import make_app  # seconds, so only once the port is ours
        from .service import Service

        service = Service(home, tag)
        threading.Thread(target=service.follow, daemon=True).start()
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        if not bound.is_loopback:
            rights = "read the stored text" + ", and change the senses" * settings.edit
            log.warning(f"There is no login: whoever reaches this port can {rights}.")
        checked = bound.is_loopback or settings.allow_host or settings.edit
        names = [settings.host, *settings.allow_host] if checked else None
        app = make_app(service, names, settings)
        shown = "localhost" if bound.is_unspecified else f"[{bound}]" if ":" in address else bound
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_keep_alive=75,  # longer than a proxy's or a client's, so that they close first
            timeout_graceful_shutdown=5,
        )
        # uvicorn finishes the requests under way, then hands the signal on to us.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            log.info(f"The explorer is at http://{shown}:{port}/ (Ctrl+C stops it).")
            uvicorn.Server(config).run([listener])


def _require_editable(home: Home, tag: TagSettings) -> None:
    if tag.model is not None:
        raise UsageError("--edit makes new models, which --model would never show. Give only one.")
    # A new ledger beside the models of another would drop their lessons.
    if not (home.dir / LEDGER).exists() and ModelRepository(home).numbers():
        raise UsageError(
            f"--edit needs the ledger of the models, and {home.dir} has none. "
            "Give the --dir in which they were made."
        )


@contextmanager
def _leased(home: Home, model: int | None) -> Iterator[None]:
    """Spare the model from pruning while we run. If we are killed, the lease runs out."""
    if model is None:
        yield
        return
    repository, ended = ModelRepository(home), threading.Event()
    repository.manifest(model)  # says so, if there is none

    def renew() -> None:
        with ExitStack() as held:
            while True:
                try:
                    release = repository.lease(model)
                    held.close()
                    held.callback(release)
                except (ModelError, OSError) as error:
                    log.warning(f"Model {model} cannot be spared from pruning. {error}")
                if ended.wait(LEASE_SECONDS / 3):
                    return

    (thread := threading.Thread(target=renew, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join(5)


def _listen(settings: ServeSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host.strip("[]"), settings.port), family=family)
    except (OSError, TypeError) as error:
        raise UsageError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error}. "
            "Choose another --host or --port."
        ) from None
    # asyncio leaves Nagle's algorithm on for such a socket, which holds each answer for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
