"""Fixtures for tests that need Kafka. Import them into a conftest.py."""

import pytest

from tests.services.deployment import Deployment
from tests.services.kafka import broker_or_skip, shared_brokers


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """One broker for all tests, which must not stop it. It has the secured listeners too."""
    with broker_or_skip(tmp_path_factory.mktemp("broker"), secured=True) as running:
        shared_brokers.append(running)
        yield running


@pytest.fixture
def deployment(broker, tmp_path):
    with Deployment(broker, tmp_path) as fresh:
        yield fresh
