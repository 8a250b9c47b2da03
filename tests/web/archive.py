"""The sample, with what a large store has: a thousand events, long sentences, many senses."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from sensestream import Context, Corpus, Document, Home, learn, teach
from sensestream.core.messages import Prevalence, SenseEvent
from sensestream.core.model.ledger import Ledger

OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}
MANIFOLD = "flumpet"
"""It has a dozen senses."""
EVENTS = 1100
BUSY = "river", "band", "lake", "water"
"""Each has a quarter of the events."""
LONG_SENTENCE = (
    "The players who came to the hall from "
    + "the far side of the 🎣 valley and " * 7
    + "the coast brought a zither that had been kept in "
    + "a dry corner of the old house and " * 7
    + "a barn."
)
LONG_DOCUMENT = "It rained all day. " * 40 + LONG_SENTENCE + " Nobody slept." * 40
_THINGS = "horn cake boat hat dog song coin tree lamp road shoe bell"
_START = datetime(2025, 1, 1, tzinfo=UTC)


def make_archive(dir):
    added = [Document(LONG_DOCUMENT, "long"), Document("We drank red wine.", "wine", _START)]
    learn(added, dir=dir, rebuild=False)
    teach(
        [(Context(f"A {MANIFOLD} {own}.", word=MANIFOLD), own) for own in _THINGS.split()], dir=dir
    )
    corpus = Corpus.open(dir)
    with Ledger(Home(dir)) as ledger:
        model = ledger.repository.choose()
        notice = replace(model.manifest.notice, model=ledger.next_model())
        events = [*_news(corpus, notice), _merge(corpus, notice)]
        ledger.publish(notice, model.manifest.provenance, model.parts(), events=events)


def _news(corpus, notice):
    """All weaker than the sample's own, and the later the stronger."""
    senses = [corpus.model.senses(word)[0] for word in BUSY]
    for number in range(EVENTS):
        sense, began = senses[number % 4], _START + timedelta(hours=15 * number)
        sides = Prevalence(0.001, 1, 1000), Prevalence(0.2, number, 5 * number + 1)
        about = sense.word, sense.sense, sense.label, notice.model, notice.time
        kind = ("appeared", "surged", "faded")[number % 3]
        yield SenseEvent(
            kind, *about, *sides, sense.examples, since=began, began=began, score=number / 1000
        )


def _merge(corpus, notice):
    """As a rebuild reports one: with no documents before, and with the heir's share after."""
    heir = corpus.model.senses("spring")[0]
    sides = Prevalence(0.03, 0, 0), Prevalence(0.95, 40, 42)
    about = "spring", "spring#9", "coil, wire", notice.model, notice.time
    return SenseEvent("merged", *about, *sides, heir.examples, into=[heir.sense])
