import pytest

from sensestream import Context, Home, TagSettings
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.repository import ModelRepository
from sensestream.core.tagging.tagger import Tagger
from sensestream.core.teaching.teacher import Teacher


@pytest.fixture(autouse=True)
def one_parser(monkeypatch, parser):
    """Loading the pipeline for every lesson would take most of the time."""
    monkeypatch.setattr(Teacher, "parser", parser)


@pytest.fixture
def newest():
    return lambda dir: Inventory(ModelRepository(Home(dir)).choose())


@pytest.fixture
def mentions(newest, parser):
    """The mentions in one text, by the newest model in a folder."""

    def mentions(dir, text, *, word=None, span=None, **settings):
        tagger = Tagger(newest(dir), TagSettings(**settings), parser)
        return tagger.tag_many([Context(text, word=word, span=span)])[0].mentions

    return mentions


@pytest.fixture
def senses(mentions):
    """The senses that one word gets in each of some texts."""
    return lambda dir, word, *texts: [mentions(dir, text, word=word)[0].sense for text in texts]
