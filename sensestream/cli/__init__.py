"""The command line."""

import importlib
import pkgutil
import sys
from typing import Any, get_args

from sensestream.core.errors import SenseStreamError, UsageError
from sensestream.core.process import tune_process


def main() -> None:
    tune_process()
    from sensestream.cli.output import complain

    try:
        _run()
    except (SenseStreamError, OSError) as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _run() -> None:
    from sensestream.cli.app import configured

    group = command_line()
    group(prog_name="sensestream", default_map=dict.fromkeys(group.commands, configured()))


def command_line() -> Any:
    import typer

    from sensestream.cli import commands
    from sensestream.cli.app import Panel, app

    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    app.registered_commands.sort(key=lambda info: get_args(Panel).index(info.rich_help_panel))
    app.callback()(lambda: None)
    return typer.main.get_command(app)
