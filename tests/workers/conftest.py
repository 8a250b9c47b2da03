import shutil

import pytest

from tests.services.fixtures import broker, deployment  # noqa: F401


@pytest.fixture
def modelled(deployment, demo_dir):  # noqa: F811
    """A deployment that starts from the sample's store and model."""
    shutil.copytree(demo_dir, deployment.dir)
    return deployment
