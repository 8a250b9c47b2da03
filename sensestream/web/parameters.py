"""A request's parameters, held against the OpenAPI document, and what to say of a wrong one."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from starlette.requests import Request

from sensestream.core.errors import UsageError

Schema = Mapping[str, Any]

_USUAL_NAMES = {"limit": "top", "size": "top", "count": "top", "page": "offset", "skip": "offset"}
_USUAL_NAMES |= {"from": "since", "to": "until", "order": "sort", "sense": "word", "q": "word"}
_SHOWN = 40


def _schemas(request: Request) -> dict[str, Schema]:
    """Of the route's parameters, by name."""
    methods = request.app.openapi()["paths"].get(request.scope["route"].path, {})
    parameters = methods.get(request.method.lower(), {}).get("parameters", ())
    return {own["name"]: own["schema"].get("anyOf", [own["schema"]])[0] for own in parameters}


async def refuse_unknown(request: Request) -> None:
    """A parameter that was ignored would give a wrong answer that looks right."""
    schemas = _schemas(request)
    for name in request.query_params:
        if name not in schemas:
            meant = get_close_matches(_USUAL_NAMES.get(name, name), schemas, 1, 0.75)
            guess = "".join(f' Did you mean "{own}"?' for own in meant)
            raise UsageError(
                f'There is no parameter "{name[:_SHOWN]}".{guess} '
                f"This route takes: {', '.join(schemas) or 'none'}."
            )
        if len(request.query_params.getlist(name)) > 1 and "items" not in schemas[name]:
            raise UsageError(f'"{name}" is given more than once, and takes one value.')


def explain_invalid(request: Request, problem: Mapping[str, Any]) -> str:
    """`problem` is one of Pydantic's."""
    name = problem["loc"][1]
    if problem["type"] == "missing":
        return f'The parameter "{name}" is missing.'
    value = str(problem["input"])
    shown = value[:_SHOWN] + "…" * (len(value) > _SHOWN)
    return f'"{name}" is "{shown}"; it must be {_valid(_schemas(request)[name])}.'


def _valid(schema: Schema) -> str:
    if "items" in schema:
        return _valid(schema["items"])
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if schema["type"] == "boolean":
        return "true or false"
    if schema["type"] == "string":
        return f"at most {schema['maxLength']:,} characters long"
    number = "a whole number" if schema["type"] == "integer" else "a number"
    least, most = schema["minimum"], schema.get("maximum")
    return f"{number} from {least:,.0f} {'up' if most is None else f'to {most:,.0f}'}"


def as_parameter(message: str) -> str:
    """The library's errors begin with a command's flag, where a request has a parameter."""
    return re.sub(r"^--(\w+)", r'"\1"', message)
