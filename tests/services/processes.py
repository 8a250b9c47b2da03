"""Starts our commands as real processes, but without the two seconds that their imports take.

Tests start hundreds. Each is forked from one server that has loaded the libraries and the kernels
(see `preloaded`), and then gets its own arguments, folder, variables and streams. Benchmarks, `up`
and the docs' scripts start afresh, as users' commands do.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from sensestream.core.locks import lock

_forking = None


def fork_from_now_on():
    global _forking
    _forking = multiprocessing.get_context("forkserver")
    _forking.set_forkserver_preload(["tests.services.preloaded"])


def share_parsers():
    """One parser a pipeline for all models in this process, and in those that are forked from it.

    Tests open hundreds of models, and each would take most of a second to load its own.
    """
    from sensestream.core.pipeline import parse_jobs
    from sensestream.core.tagging import tagger
    from sensestream.core.teaching import teacher
    from sensestream.core.text.parser import Parser
    from sensestream.core.text.pipelines import find_pipeline
    from sensestream.core.text.settings import DEFAULT_PIPELINE

    loaded = cache(Parser)

    def parser(pipeline=None):
        return loaded(str(find_pipeline(pipeline or DEFAULT_PIPELINE)))

    tagger.Parser = teacher.Parser = parse_jobs._parser = parser
    return parser


def prefer_grounded():
    """Tests make hundreds of small stores, and each would take the encoder some seconds."""
    from sensestream.core.pipeline import choosing

    choosing.SMALL_WORDS = 0


def compiling():
    """Held for a first `learn`, so that parallel test runners do not all compile the kernels."""
    return lock(Path(tempfile.gettempdir(), f"sensestream-tests-{os.getuid()}.lock"))


def start(command, *, stdout, stderr=None, stdin=os.devnull, env=None, cwd=None):
    """Like Popen, but the streams are paths. With no `stderr`, that goes to `stdout` too."""
    command, streams = list(map(str, command)), (stdin, stdout, stderr or stdout)
    for path in streams[1:]:
        Path(path).touch()
    afresh = command[3:4] == ["up"] or "PYTHONPROFILEIMPORTTIME" in (env or {})
    if _forking and command[:2] == [sys.executable, "-m"] and not afresh:
        return _Forked(
            command, streams, dict(os.environ if env is None else env), cwd or Path.cwd()
        )
    with (
        Path(stdin).open() as given,
        Path(stdout).open("a") as out,
        Path(streams[2]).open("a") as err,
    ):
        return subprocess.Popen(command, stdin=given, stdout=out, stderr=err, env=env, cwd=cwd)


def run(*arguments, input=None, timeout=None, **options):
    """Run `sensestream` to its end, and capture what it prints as text."""
    command = [sys.executable, "-m", "sensestream", *arguments]
    with tempfile.TemporaryDirectory() as scratch:
        stdin, stdout, stderr = (Path(scratch, name) for name in ("in", "out", "err"))
        stdin.write_text(input or "", encoding="utf-8")
        process = start(command, stdin=stdin, stdout=stdout, stderr=stderr, **options)
        try:
            code = process.wait(timeout)
        finally:
            process.kill()
        printed = (path.read_text(encoding="utf-8") for path in (stdout, stderr))
        return subprocess.CompletedProcess(command, code, *printed)


class _Forked:
    def __init__(self, command, streams, env, cwd):
        self._process = _forking.Process(target=_become, args=(command[2:], streams, env, cwd))
        self._process.start()
        self.args, self.pid = command, self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, how):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, how)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _become(arguments, streams, env, cwd):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    sys.stdin, sys.argv = os.fdopen(0, encoding="utf-8"), arguments
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(line_buffering=True)
    runpy.run_module(arguments[0], run_name="__main__")
