"""The `command` decorator: settings dataclasses become flags, variables and TOML keys."""

import dataclasses
import functools
import importlib
import inspect
import pkgutil
import tomllib
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

import typer

import sensestream
from sensestream.core.errors import UsageError
from sensestream.core.settings import Home, Overrides
from sensestream.core.tagging.settings import ModelChoice, TagSettings
from . import commands
from .pipes import reader_may_leave

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., None])
Panel = Literal["Learn", "Look", "Tag", "Stream", "Maintain"]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]

CONFIG = Path("sensestream.toml")

app = typer.Typer(
    help="Learn word senses from text, tag each use, and hear when a new sense emerges.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_fields: dict[str, str] = {}
_keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
_context: ContextVar[typer.Context] = ContextVar("context")


def option(default: T, help: str, *flags: str, **details: Any) -> T:
    """Declare an option of one command. Unlike a setting, it has no variable or TOML key."""
    return cast(T, typer.Option(default, *flags, help=help, **details))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version  # slow to import

        print(f"sensestream {version('sensestream')}")
        raise typer.Exit


@app.callback()
def _top(
    version: bool = option(
        False, "Show the version and exit.", "--version", callback=_show_version
    ),
) -> None:
    pass


def subcommands(panel: Panel, name: str, help: str) -> typer.Typer:
    group = typer.Typer(help=help, no_args_is_help=True)
    app.add_typer(group, name=name, rich_help_panel=panel)
    return group


def command(place: Panel | typer.Typer, name: str | None = None) -> Callable[[F], F]:
    """Add a command. A parameter whose type is a settings dataclass becomes one flag a field."""
    parent, panel = (place, None) if isinstance(place, typer.Typer) else (app, place)

    def register(function: F) -> F:
        groups: dict[str, Any] = {}
        parameters = [_keyword("context", annotation=typer.Context)]
        for parameter in inspect.signature(function).parameters.values():
            if dataclasses.is_dataclass(parameter.annotation):
                groups[parameter.name] = parameter.annotation
                parameters += _options(parameter.annotation)
            else:
                parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

        @functools.wraps(function)
        def call(context: typer.Context, **given: Any) -> None:
            _context.set(context)
            settings = {name: _collect(group, given) for name, group in groups.items()}
            own = {name: value for name, value in given.items() if name not in _fields.values()}
            with reader_may_leave():
                function(**own, **settings)

        parameters = list({p.name: p for p in parameters}.values())  # groups may share a field
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {p.name: p.annotation for p in parameters}
        parent.command(name, rich_help_panel=panel)(call)
        return function

    return register


def flag_of(field: dataclasses.Field[Any]) -> str:
    return str(field.metadata["flag"] or field.name.replace("_", "-"))


def variable_of(field: dataclasses.Field[Any]) -> str:
    return "SENSESTREAM_" + flag_of(field).upper().replace("-", "_")


def _parts(group: Any) -> dict[str, Any]:
    """The settings dataclasses within one that is made of others."""
    return {f.name: f.type for f in dataclasses.fields(group) if dataclasses.is_dataclass(f.type)}


def _options(group: Any) -> list[inspect.Parameter]:
    if parts := _parts(group):
        return [parameter for part in parts.values() for parameter in _options(part)]
    hints, declared = get_type_hints(group), inspect.get_annotations(group)
    parameters = []
    for field in sorted(dataclasses.fields(group), key=lambda own: own.name not in declared):
        flag, hint, default = flag_of(field), hints[field.name], field.default
        _fields[flag] = _parameter_name(field)
        if get_origin(hint) is tuple:  # a flag that may be repeated
            hint, default = list[get_args(hint)[0]], list(default)  # type: ignore[misc,arg-type]
        declared_as = typer.Option(
            default,
            f"--{flag}/--no-{flag}" if default is True else f"--{flag}",
            help=field.metadata["help"],
            envvar=variable_of(field),
            show_envvar=False,
            show_default=field.repr and default not in (None, []),
            rich_help_panel=_panel(group, field),
        )
        parameters.append(_keyword(_parameter_name(field), default=declared_as, annotation=hint))
    return parameters


def _panel(group: Any, field: dataclasses.Field[Any]) -> str:
    """The first line of the docstring of the class that declares the field."""
    owner = next(base for base in group.__mro__ if field.name in inspect.get_annotations(base))
    return inspect.cleandoc(owner.__doc__).splitlines()[0].rstrip(".")


def _parameter_name(field: dataclasses.Field[Any]) -> str:
    return "setting_" + flag_of(field).replace("-", "_")


def _collect(group: Any, given: dict[str, Any]) -> Any:
    if parts := _parts(group):
        return group(**{name: _collect(part, given) for name, part in parts.items()})
    values, shared = {}, set()
    for field in dataclasses.fields(group):
        value, source = given[_parameter_name(field)], _source(_parameter_name(field))
        if source != "DEFAULT":
            values[field.name] = tuple(value or ()) if isinstance(field.default, tuple) else value
        if source in ("ENVIRONMENT", "DEFAULT_MAP"):
            shared.add(field.name)
    settings = group(**values)
    if isinstance(settings, Overrides):
        object.__setattr__(settings, "shared", frozenset(shared))
    return settings


def _source(parameter: str) -> str:
    source = _context.get().get_parameter_source(parameter)
    return source.name if source else "DEFAULT"


def refuse(why: str, *options: str | type) -> None:
    """Refuse these flags, or those of a settings class, if typed: they would have no effect.

    Variables and sensestream.toml serve every command, so they are let be.
    """
    flags = {flag for flag in options if isinstance(flag, str)}
    for group in options:
        if dataclasses.is_dataclass(group):
            flags.update(f"--{flag_of(field)}" for field in dataclasses.fields(group))
    for parameter in _context.get().command.params:
        if flags.intersection(parameter.opts) and _source(parameter.name or "") == "COMMANDLINE":
            raise UsageError(f"{'/'.join([parameter.opts[0], *parameter.secondary_opts])} {why}.")


def configured() -> dict[str, Any]:
    """The settings in sensestream.toml, as defaults for any command."""
    if not CONFIG.exists():
        return {}
    try:
        table = tomllib.loads(CONFIG.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{CONFIG} is not valid UTF-8 TOML: {error}.") from None
    try:
        return {_fields[key.replace("_", "-")]: value for key, value in table.items()}
    except KeyError as error:
        raise UsageError(
            f"{CONFIG} sets {error}, which is not a setting. Keys are flags without the dashes."
        ) from None


def run() -> None:
    top = command_line()
    top(prog_name="sensestream", default_map=_defaults(top, configured()))


def _defaults(command: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """The same for every command, however deep."""
    within = getattr(command, "commands", {})
    return {name: _defaults(own, settings) for name, own in within.items()} or settings


def command_line() -> Any:
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    app.registered_commands.sort(key=lambda info: get_args(Panel).index(info.rich_help_panel))
    return typer.main.get_command(app)


def open_model(home: Home, choice: ModelChoice) -> "sensestream.Model":
    return sensestream.Model.open(home, TagSettings(model=choice.model))
