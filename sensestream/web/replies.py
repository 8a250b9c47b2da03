"""msgspec's types as JSON responses, and as schemas in the OpenAPI document."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import Any

import msgspec
from starlette.responses import JSONResponse

_REFERENCE = "#/components/schemas/{name}"


class Failure(msgspec.Struct):
    """The body of every answer with a status of 400 or more."""

    error: str


class JsonReply(JSONResponse):
    def render(self, content: Any) -> bytes:
        return msgspec.json.encode(content)


async def reply_from(threads: Executor, work: Callable[[], Any]) -> JsonReply:
    return await asyncio.wrap_future(threads.submit(lambda: JsonReply(work())))


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> JsonReply:
    return JsonReply(Failure(message), status, headers)


class Schemas:
    """FastAPI describes only Pydantic's types, so each route declares its own through this."""

    def __init__(self) -> None:
        self.components: dict[str, Any] = {}

    def _content(self, type: Any) -> dict[str, Any]:
        (schema,), components = msgspec.json.schema_components([type], ref_template=_REFERENCE)
        self.components |= components
        return {"content": {"application/json": {"schema": schema}}}

    def route(self, gives: Any, takes: Any = None) -> dict[str, Any]:
        """The keyword arguments of a route's decorator."""
        refusal = {"description": "The cause, and the fix.", **self._content(Failure)}
        body = {"requestBody": {"required": True, **self._content(takes)}} if takes else None
        responses = {200: self._content(gives), "default": refusal}
        return {"responses": responses, "openapi_extra": body}
