"""`sensestream serve` as a process of its own, on a free port."""

import re
import signal
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.services import processes


class Server:
    def __init__(self, process, log, dir):
        self.process, self._log, self.dir = process, log, dir
        self.url, port = self.logged(r"explorer is at (http://\S+:(\d+))/").groups()
        self.port = int(port)
        self.api = httpx.Client(base_url=f"{self.url}/api", timeout=120, trust_env=False)

    @property
    def log(self):
        return self._log.read_text()

    def logged(self, pattern):
        deadline = time.monotonic() + 120
        while not (found := re.search(pattern, self.log)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.05)
        return found

    def stop(self):
        """As Ctrl+C does."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)


@contextmanager
def serving(dir, *flags, env=None):
    command = [sys.executable, "-m", "sensestream", "serve", "--port", "0", "--dir", dir, *flags]
    with tempfile.TemporaryDirectory() as scratch:
        process = processes.start(command, stdout=Path(scratch, "log"), env=env)
        try:
            server = Server(process, Path(scratch, "log"), dir)
            with server.api:
                yield server
        finally:
            process.kill()
            process.wait()
