"""The command line.

`app` turns settings dataclasses into flags, variables and keys of sensestream.toml. Each module of
`commands` adds its commands to it, and the other modules draw results on a terminal.
"""

import sys

from sensestream.core.errors import SenseStreamError, UsageError
from sensestream.core.process import tune_process


def main() -> None:
    tune_process()  # first, since it makes the imports quicker
    from . import app, output

    try:
        app.run()
    except (SenseStreamError, OSError) as error:
        output.complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
