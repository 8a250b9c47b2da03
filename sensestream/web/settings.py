"""Settings of the HTTP server."""

from dataclasses import dataclass

from sensestream.core.errors import UsageError
from sensestream.core.settings import Checked, setting


@dataclass(frozen=True)
class ServeSettings(Checked):
    """Server."""

    host: str = setting("127.0.0.1", "Listen on this address. Whoever reaches it can read it all.")
    port: int = setting(8000, "Listen on this port. 0 takes any free one.")
    allow_host: tuple[str, ...] = setting(
        (), "Also answer to this host name, such as a proxy's. May be repeated."
    )
    max_request: int = setting(1_000_000, "Refuse a request's body past this many bytes.")
    edit: bool = setting(False, "Let whoever reaches the explorer name, merge and teach senses.")

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65535:
            raise UsageError(f"--port is {self.port}; it must be from 0 to 65535.")
        self.require_at_least(1, "max_request")
