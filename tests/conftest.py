import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from sensestream.core.locks import lock
from sensestream.core.process import tune_process
from tests.services import processes
from tests.services.kafka import shared_brokers

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
tune_process()
processes.fork_from_now_on()
processes.prefer_grounded()

WITH_KAFKA = "workers", "deploy"
SLOW = "faults", "enriching", "topics", "stack", "recovery", "s3", "pipeline", "docs", "change"


def pytest_collection_modifyitems(items):
    """Kafka's tests first, and the longest files first, so that no runner starts one late."""
    rank = {f"test_{name}.py": place for place, name in enumerate(SLOW)}
    items.sort(
        key=lambda item: (
            item.path.parent.name not in WITH_KAFKA,
            rank.get(item.path.name, len(SLOW)),
        )
    )


def pytest_runtest_setup(item):
    """An idle broker takes a thirtieth of a core, and each runner has one."""
    while item.path.parent.name not in WITH_KAFKA and shared_brokers:
        shared_brokers.pop().stop()


@pytest.fixture(scope="session", autouse=True)
def parser_of():
    return processes.share_parsers()


@pytest.fixture(scope="session")
def shared():
    """The folder of corpora and gold data, which is no part of the project."""
    folder = Path(os.environ.get("SENSESTREAM_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip("the shared data is absent")
    return folder


@pytest.fixture(scope="session")
def demo_dir(tmp_path_factory):
    """A store and first model of the bundled sample. Shared: do not write to it."""
    from sensestream import learn
    from sensestream.cli.commands.demo import SAMPLE

    folder = tmp_path_factory.mktemp("demo")
    with processes.compiling():
        learn(SAMPLE, dir=folder)
    return folder


@pytest.fixture(scope="session")
def contextual_dir(tmp_path_factory):
    """The sample under the contextual method, made once for all runners. Do not write to it."""
    from sensestream import RebuildSettings, learn
    from sensestream.cli.commands.demo import SAMPLE

    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "contextual"
    with lock(folder.with_suffix(".lock")):
        learn(SAMPLE, dir=folder, rebuild=RebuildSettings(method="contextual"))
    return folder


@pytest.fixture
def demo_copy(demo_dir, tmp_path):
    return Path(shutil.copytree(demo_dir, tmp_path / "data"))


@pytest.fixture(scope="session")
def parser(parser_of):
    return parser_of()


@pytest.fixture
def run(tmp_path):
    """Run the command line in a scratch folder, and require this exit code of it."""

    def run(*arguments, code=0, input=None, env=None):
        env = os.environ | {"COLUMNS": "120"} | (env or {})
        result = processes.run(*arguments, cwd=tmp_path, input=input, env=env)
        assert result.returncode == code, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run
