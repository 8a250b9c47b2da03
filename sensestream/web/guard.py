"""What stands between the network and the routes: host names, origins, sizes and headers."""

import ipaddress
import re
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .replies import failure

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def _name_in(host: str) -> str:
    return re.sub(r":\d*$", "", host).strip("[]").removesuffix(".").lower()


class Guard:
    """Answers to IP addresses, localhost and `names`; to any name if that is None.

    A web site can point its own name at 127.0.0.1, and so read a loopback server through its
    visitor's browser. The Host header then still has the site's name.
    """

    def __init__(self, app: ASGIApp, names: Collection[str] | None) -> None:
        self._app = app
        self._names = None if names is None else {"localhost", *map(_name_in, names)}

    def _answers_to(self, name: str) -> bool:
        if self._names is None or name in self._names:
            return True
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app, name = self._app, _name_in(Headers(scope=scope).get("host", "localhost"))
        if not self._answers_to(name):
            app = failure(403, f'"{name}" is not a name of this server. See --allow-host.')
        await app(scope, receive, send_with_headers)


def is_from_own_page(request: Request) -> bool:
    """No page can set either header. A browser sends the first only to localhost or over TLS."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    return request.headers.get("origin", "").partition("://")[2] == request.headers.get("host")


async def read_body(request: Request, limit: int) -> bytes:
    """Refuses a body as soon as it declares or reaches too many bytes."""
    refusal = HTTPException(
        413, f"The request has over {limit:,} bytes. Send it in pieces, or raise --max-request."
    )
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise refusal
    return bytes(body)
