"""An event of any size is announced, and the ledger keeps all of it."""

import random

from msgspec.structs import replace

from sensestream.core.messages import Example, Prevalence, SenseEvent
from sensestream.core.model.ledger import Ledger
from sensestream.core.settings import Home
from tests.services.deployment import until

LIMIT = 20_000


def noise(size):
    """Text that compression cannot bring under half its size."""
    return random.Random(size).randbytes(size // 2).hex()


def test_events_too_large_for_their_topic_are_cut_to_fit(modelled):
    modelled.make_topic("sense-events", {"max.message.bytes": str(LIMIT)})
    quote = Example("d", None, {"source": "news"}, "A bass.", (2, 6))
    examples = {
        "meta": [replace(quote, meta={"attachment": noise(2_000_000)})] * 2,
        "text": [quote, replace(quote, text=noise(5 * LIMIT))],
        noise(5 * LIMIT): [],
        "small": [quote],
    }
    with Ledger(Home(modelled.dir)) as ledger:
        for item in ledger.unsent():
            ledger.mark_sent(item.number)
        model = ledger.repository.choose()
        notice, share = replace(model.manifest.notice, model=2), Prevalence(0.5, 9, 18)
        events = [
            SenseEvent("discovered", word, "bass#3", "fish", 2, notice.time, share, share, own)
            for word, own in examples.items()
        ]
        ledger.publish(notice, model.manifest.provenance, model.parts(), events=events)

    worker = modelled.start("rebuild", "--max-message-bytes", 1_000_000).ready()
    worker.wait_for(lambda: worker.metric("sense_events_total") == 3)
    sent = until(lambda: modelled.values("sense-events"))
    assert [(e["word"], [(q["text"], q["meta"]) for q in e["examples"]]) for e in sent] == [
        ("meta", [("A bass.", {})] * 2),
        ("text", [("A bass.", {})]),
        ("small", [("A bass.", {"source": "news"})]),
    ]
    assert worker.log.count("was cut to fit") == 2 and worker.log.count("was not sent") == 1
    with Ledger(Home(modelled.dir)) as ledger:
        assert list(ledger.events().values())[-4:] == events and not ledger.unsent()
    assert worker.running
