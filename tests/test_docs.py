"""The examples in the README and the docs.

`bash` and `python` blocks run, page by page, beside the demo's model. An `sh` block needs a
cluster or a corpus, so its commands are only checked against the real command line.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sensestream.core.text.pipelines import find_pipeline
from sensestream.core.text.settings import DEFAULT_PIPELINE
from tests.commands import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PLAIN_COMMAND = r"(?<![^\n])sensestream [^|<>$*\\\n]+\n"
RUNNERS = {"bash": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"))
    assert {language for language, _ in found} <= {"bash", "python", "sh", "text", "toml", "json"}
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, *RUNNERS)], ids=lambda p: p.name)
def test_examples_run(page, demo_dir, tmp_path, run):
    shutil.copytree(demo_dir, tmp_path / "sensestream-data")
    (tmp_path / DEFAULT_PIPELINE).symlink_to(find_pipeline(DEFAULT_PIPELINE))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for language, code in blocks(page, *RUNNERS):
        # The plain commands at a block's end need no shell, and so start from the warm server.
        script, commands = re.fullmatch(rf"(?s)(.*?)((?:{PLAIN_COMMAND})*)", code).groups()
        if script:
            command = [*RUNNERS[language], script]
            result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
            assert result.returncode == 0, f"{script}\n{result.stderr.decode()}"
        for line in commands.splitlines():
            run(*shlex.split(line.partition("  #")[0])[1:])


def test_other_examples_name_real_commands_flags_and_benchmarks():
    checked = 0
    for page in PAGES:
        for _, code in blocks(page, "sh"):
            for name in re.findall(r"-m benchmarks\.(\w+)", code):
                assert (ROOT / "benchmarks" / f"{name}.py").exists()
            for line in re.findall(
                r"(?m)(?:^|\| |/)sensestream ([^|>&\n]+)", code.replace("\\\n", "")
            ):
                name, *words = shlex.split(line, comments=True)
                command = COMMANDS.get(name) or COMMANDS[f"{name} {words[0]}"]
                flags = {f for p in command.params for f in (*p.opts, *p.secondary_opts)}
                assert {word for word in words if word.startswith("--")} <= flags, line
                checked += 1
    assert checked > 5


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = target.partition("#")
        path = page.parent / file if file else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in {re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles}
