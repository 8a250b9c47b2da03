import pytest

from tests.deploy.stack import compose_services
from tests.services.fixtures import broker, deployment  # noqa: F401


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    return compose_services(tmp_path_factory.mktemp("compose"))
