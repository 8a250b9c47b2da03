"""The recipe of docs/enriching.md, and what a flood of text does to the answers."""

import json

import pytest

from sensestream import learn
from sensestream.core.messages import Document
from sensestream.model import Model
from tests.services.deployment import Deployment
from tests.workers.texts import BASS, DOCUMENTS, TEXTS

LEARNERS = ["parse", "count", "rebuild"]
LIMIT = 1_000_000


def ticket(number, body, **own):
    return {"ticket": {"number": number, "body": body}, **own}


def mentions_of_all(demo_dir, texts):
    return sum(len(annotation.mentions) for annotation in Model.open(demo_dir).tag_many(texts))


@pytest.fixture(scope="module")
def tickets(broker, tmp_path_factory):
    """Five tickets from before the workers, a pause, and then all the others."""
    names = {"documents_topic": "flood", "contexts_topic": "flood", "max_message_bytes": LIMIT}
    with Deployment(broker, tmp_path_factory.mktemp("tickets"), **names) as running:
        del running.environment["SENSESTREAM_REBUILD_EVERY"]
        sent = [ticket(number, text) for number, text in enumerate(TEXTS)]
        running.send("documents", *sent[:5])
        flags = ["--text-field", "ticket.body", "--id-field", "ticket.number"]
        running.start("parse", *flags, "--tag-from", "latest")
        running.start("count")
        running.rebuilder = running.start("rebuild")
        tagger = running.start("disambiguate", *flags, "--enrich", "--tag-from", "latest")
        tagger.said("Contexts are waiting for a model with senses")
        running.when_empty = tagger.get("/ready"), tagger.get("/live")
        running.send("documents", *sent[5:])
        running.flood = enriched(running)
        yield running


def enriched(deployment):
    deployment.drained("disambiguate", "contexts")
    return {a.get("sensestream_id", a.get("id")): a for a in deployment.values("annotations")}


def test_model_with_no_senses_is_not_ready_and_says_why(tickets):
    (status, why), (live, _) = tickets.when_empty
    assert (status, live) == (503, 200) and "has too little text" in why


def test_flood_gets_the_mentions_of_a_model_of_all_of_it(tickets, demo_dir):
    found = sum(len(answer["mentions"]) for answer in tickets.flood.values())
    assert found >= 0.9 * mentions_of_all(demo_dir, TEXTS[5:]) > 0
    tickets.rebuilder.said("The next rebuild is due in 0:10:00")


def test_history_is_learnt_and_only_what_is_new_is_tagged(tickets):
    assert tickets.counted().documents == len(TEXTS)
    assert sorted(map(int, tickets.flood)) == list(range(5, len(TEXTS)))


def test_own_fields_keep_no_ticket_from_being_learnt_or_tagged(tickets):
    own = [{"pos": "till-7"}, {"span": "00f067aa"}, {"start": 9, "end": 17}, {"word": "urgent"}]
    own += [{"time": "10:42"}, {"time": "01/02/2026"}]
    before = tickets.counted().documents
    sent = [ticket(f"own-{n}", BASS["text"], **fields) for n, fields in enumerate(own)]
    tickets.send("documents", *sent)
    answers = enriched(tickets)
    for message in sent:
        answer = answers[message["ticket"]["number"]]
        assert message.items() <= answer.items()
        assert any(sense.startswith("bass#") for sense in answer["senses"])
    assert tickets.counted().documents == before + len(sent)
    assert not tickets.values("dead-letters")


def test_error_answers_keep_the_ticket(tickets):
    empty = ticket("empty", None, error="E42")
    large = ticket("large", "He caught a bass. " * 1000, attachment="p" * (LIMIT - 50_000))
    nameless = {"ticket": {"body": "No number."}}
    tickets.send("documents", empty, large, nameless, ticket("lone", "a \ud800 b"))
    answers = enriched(tickets)
    assert empty.items() <= answers["empty"].items()
    assert "is empty" in answers["empty"]["sensestream_error"]
    assert large.items() <= answers["large"].items() and "left out" in answers["large"]["error"]
    assert answers["large"]["senses"] and not answers["large"]["mentions"]
    assert answers[None]["ticket"] == nameless["ticket"] and "--id-field" in answers[None]["error"]
    assert "surrogate" in answers["lone"]["error"]


def test_disambiguators_with_no_store_wait_for_a_flood_on_another_topic(deployment, demo_dir):
    few = deployment.folder / "few.jsonl"
    few.write_text("".join(json.dumps(document) + "\n" for document in DOCUMENTS[:150]))
    learn(few, dir=deployment.dir)
    expected = mentions_of_all(demo_dir, TEXTS)
    assert 0 < mentions_of_all(deployment.dir, TEXTS) < 0.8 * expected
    del deployment.environment["SENSESTREAM_REBUILD_EVERY"]
    apart = "--dir", deployment.folder / "nothing", "--models", deployment.dir / "models"
    tagger, leaver = (deployment.start("disambiguate", *apart) for _ in range(2))
    for worker in tagger, leaver:
        worker.said("Reading 2 partitions")

    nameless = {"text": "A bass\r\nin the lake."}
    deployment.send("documents", *DOCUMENTS[150:], nameless)
    contexts = [{"id": f"c{n}", "text": text} for n, text in enumerate(TEXTS)]
    deployment.send("contexts", *contexts, nameless)
    tagger.wait_for(lambda: "model of the backlog" in tagger.get("/ready")[1])
    alone = tagger.log.count("Reading 4 partitions")
    assert leaver.stop() == 0
    tagger.wait_for(lambda: tagger.log.count("Reading 4 partitions") > alone)
    for kind in LEARNERS:
        deployment.start(kind)

    answers = deployment.answers()
    assert sum(len(answers[context["id"]]["mentions"]) for context in contexts) >= 0.9 * expected
    tagger.ready()
    (id,) = answers.keys() - {context["id"] for context in contexts}
    before = deployment.counted().documents
    deployment.run("forget", id)
    assert id == Document("A bass\nin the lake.").id
    assert deployment.store.totals().documents == before - 1


def test_backlog_that_no_one_learns_holds_up_answers_only_for_a_while(modelled):
    modelled.send("documents", *({"text": text} for text in TEXTS))
    modelled.send("contexts", {"id": "held", **BASS})
    tagger = modelled.start("disambiguate", through=["tests.workers.impatient"])
    tagger.said("(?s)waiting for a model of the backlog.*Learning has not caught up")
    assert modelled.answers()["held"]["senses"]
