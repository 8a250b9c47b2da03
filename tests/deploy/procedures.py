"""Follows the procedures in docs/operations.md, with folders for a container's volumes."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.services.deployment import PATIENCE, ROOT

MACHINE = {k: v for k, v in os.environ.items() if not k.startswith("SENSESTREAM_")}
MACHINE["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"


def procedures(heading):
    """The blocks of commands under a heading."""
    page = (ROOT / "docs" / "operations.md").read_text()
    section = re.search(rf"(?ms)^### {heading}\n(.*?)^##", page)[1]
    return re.findall(r"(?ms)^```sh\n(.*?)^```$", section)


def follow(procedure, engine, folder):
    """Run each line in a shell, as `engine.translate` rewrites it. Returns what they print."""
    printed = ""
    for line in procedure.splitlines():
        result = subprocess.run(
            ["bash", "-c", engine.translate(line)],
            cwd=folder,
            env=MACHINE,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert result.returncode == 0, f"{line}\n{result.stderr}"
        printed += result.stdout
    return printed


def in_container(command, *, volumes, working_dir, variables):
    """A shell command that acts as `command` would. `volumes` maps mount points to folders."""

    def here(text):
        return re.sub(r"(?<![^\s'])/\w*", folder_at, text)

    def folder_at(found):
        assert found[0] in volumes, f"{found[0]} is no volume, and is lost with the container."
        return str(volumes[found[0]])

    settings = (f"{name}={value}" for name, value in variables.items())
    return f"{shlex.join(['env', '--chdir', here(working_dir), *settings])} {here(command)}"
