"""Ports for servers that must be told theirs before they start."""

import socket
from contextlib import ExitStack, suppress

PORTS = range(12_000, 22_000)
"""Below those that the system lends to outgoing connections, any of which could take the port
while its server starts or is down."""
_claims = []


def free_port():
    """One that no other test process is given while this one lives."""
    for port in PORTS:
        with suppress(OSError), ExitStack() as failed, socket.socket() as probe:
            # The UDP port of the same number is the claim, and leaves TCP's to the server.
            claim = failed.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            claim.bind(("127.0.0.1", port))
            probe.bind(("127.0.0.1", port))
            _claims.append(failed.pop_all())
            return port
    raise RuntimeError(f"No port in {PORTS} is free.")
