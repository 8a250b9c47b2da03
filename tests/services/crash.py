"""Runs the command line, but dies by SIGKILL as soon as one function of ours has returned.

python -m tests.services.crash sensestream.core.store.tally:Tally._take worker count
"""

import functools
import importlib
import os
import signal
import sys

from sensestream.cli import main
from sensestream.core.store import tally

MERGING = "sensestream.core.store.tally:Tally._take"
UNCOMMITTED = "sensestream.workers.bookmark:Bookmark.save"
HALF_PUBLISHED = "numpy:save"
UNSETTLED = "sensestream.core.model.repository:ModelRepository.publish"
UNMARKED = "sensestream.workers.kafka.records:Sender.deliver"


def crashing(function):
    """The `through` argument of Deployment.start."""
    return "tests.services.crash", function


def _arm(target):
    module, _, path = target.partition(":")
    *owners, name = path.split(".")
    owner = functools.reduce(getattr, owners, importlib.import_module(module))
    original = getattr(owner, name)

    def fatal(*arguments, **options):
        original(*arguments, **options)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, fatal)


if __name__ == "__main__":
    tally.INBOX_ENTRIES = 2000  # so that a little text brings on a merge
    _arm(sys.argv.pop(1))
    main()
