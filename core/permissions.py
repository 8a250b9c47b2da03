"""Who may read the files that hold users' text."""

import stat
from contextlib import suppress
from pathlib import Path


def keep_from_others(path: Path) -> None:
    """Leave it to its owner and its group. Only its owner can."""
    with suppress(PermissionError):
        path.chmod(stat.S_IMODE(path.stat().st_mode) & ~stat.S_IRWXO)
