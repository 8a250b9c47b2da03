"""`sensestream serve` as a process of its own, on a free port."""

import re
import signal
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.services import processes


class Server:
    def __init__(self, process, log):
        self.process, self._log = process, log
        self.url, port = self.logged(r"explorer is at (http://\S+:(\d+))/").groups()
        self.port = int(port)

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
def serving(dir, *flags):
    command = [sys.executable, "-m", "sensestream", "serve", "--port", "0", "--dir", dir, *flags]
    with tempfile.TemporaryDirectory() as scratch:
        process = processes.start(command, stdout=Path(scratch, "log"))
        try:
            yield Server(process, Path(scratch, "log"))
        finally:
            process.kill()
            process.wait()
