import shutil
import subprocess
import sys

import pytest

from tests.services.fixtures import broker, deployment  # noqa: F401
from tests.workers.texts import SAMPLE


@pytest.fixture(scope="session")
def learnt(tmp_path_factory):
    """A folder in which `learn` has made a store and a model of the bundled sample."""
    folder = tmp_path_factory.mktemp("learnt")
    command = [sys.executable, "-m", "sensestream", "learn", SAMPLE, "--dir", folder]
    subprocess.run(command, check=True, capture_output=True)
    return folder


@pytest.fixture
def modelled(deployment, learnt):  # noqa: F811
    """A deployment that starts from a copy of that folder."""
    shutil.copytree(learnt, deployment.dir)
    return deployment
