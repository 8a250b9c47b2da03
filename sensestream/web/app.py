"""The ASGI application: the API, the explorer's files, and errors as JSON."""

from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from sensestream.core.errors import InputError, SenseStreamError, UnknownWordError, UsageError
from sensestream.core.logs import error_text, log
from .api import add_routes
from .editing import add_editing
from .guard import Guard
from .parameters import as_parameter, explain_invalid, refuse_unknown
from .replies import JsonReply, Schemas, failure
from .service import Service
from .settings import ServeSettings

_STATIC = Path(__file__).with_name("static")
_DESCRIPTION = (
    "Everything that the explorer shows, as JSON. Contexts, annotations and sense events have "
    "the same shapes as on the topics."
)


def make_app(service: Service, names: Collection[str] | None, settings: ServeSettings) -> ASGIApp:
    """`names` are the host names to answer to, besides localhost; None is any."""
    app = FastAPI(
        title="sensestream",
        version=version("sensestream"),
        description=_DESCRIPTION,
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own pages load scripts from the network
        redoc_url=None,
        dependencies=[Depends(refuse_unknown)],
        default_response_class=JsonReply,
        generate_unique_id_function=lambda route: route.name,
    )
    for kind in (HTTPException, RequestValidationError, SenseStreamError, Exception):
        app.add_exception_handler(kind, _explain)
    schemas = Schemas()
    add_routes(app, schemas, service, settings)
    add_editing(app, service, settings)
    app.add_route("/", _explorer, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    document = app.openapi() | {"components": {"schemas": dict(sorted(schemas.components.items()))}}
    app.openapi = lambda: document  # type: ignore[method-assign]
    return Guard(app, names)


async def _explorer(request: Request) -> Response:
    return FileResponse(_STATIC / "index.html")


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return failure(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return failure(400, " ".join(explain_invalid(request, own) for own in error.errors()))
        case ClientDisconnect():
            return failure(400, "The request broke off.")
        case InputError() | UsageError():
            return failure(400, as_parameter(str(error)))
        case UnknownWordError():
            return failure(404, str(error))
        case SenseStreamError():
            return failure(503, str(error))
    log.error(f"{request.url.path} failed. {error_text(error)}")
    return failure(500, "The server failed. Its log says where.", {"Connection": "close"})
