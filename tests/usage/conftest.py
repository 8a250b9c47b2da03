import pytest

from sensestream.corpus import Corpus


@pytest.fixture(scope="session")
def corpus(demo_dir):
    return Corpus.open(demo_dir)
