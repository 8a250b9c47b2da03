import msgspec
import pytest

from sensestream import Context, Model, SenseStreamError, TagSettings, UnknownWordError
from tests.sample import TEXTS

MUSIC, FISH = "He plays bass in a band.", "The angler caught a bass in the river."


@pytest.fixture(scope="module")
def model(demo_dir):
    return Model.open(demo_dir)


def test_context_decides_the_sense(model):
    music, fish = (model.tag(text, word="bass").mentions[0] for text in (MUSIC, FISH))
    assert "guitar" in music.label and music.sense != fish.sense
    assert music.span == (9, 13) and music.confidence == music.scores[0].score > 0.8
    assert sum(score.score for score in music.scores) == pytest.approx(1, abs=0.001)


def test_with_no_span_every_known_noun_is_tagged_in_order(model):
    annotation = model.tag(Context(FISH, id="q1", meta={"a": [1, None]}))
    assert [mention.word for mention in annotation.mentions][-2:] == ["bass", "river"]
    assert annotation.senses == [mention.sense for mention in annotation.mentions]
    assert (annotation.id, annotation.model, annotation.meta) == ("q1", 1, {"a": [1, None]})


def test_spans_count_code_points_of_the_text_as_sent(model):
    text = "🎸🎸  He\xa0plays ba\xadss."
    (mention,) = model.tag(text, word="bass").mentions
    assert text[slice(*mention.span)] == "ba\xadss"


@pytest.mark.parametrize(
    ("text", "span", "word"),
    [
        ("They bank their wages.", (5, 9), None),  # a verb to the tagger
        ("Two Banks closed.", (4, 9), "bank"),
        ("It lent to the lender.", (15, 21), "bank"),
        ("We left the old bank early.", (8, 20), None),
        ("A bank's loan.", (2, 6), None),
    ],
)
def test_a_span_gets_exactly_one_mention_of_its_noun(model, text, span, word):
    (mention,) = model.tag(text, span=span, word=word).mentions
    assert (mention.span, mention.word, mention.sense[:5]) == (span, "bank", "bank#")


@pytest.mark.parametrize(
    ("text", "span", "reason"),
    [
        ("A zyzzyva.", (2, 9), "unknown word"),
        ("A reed.", (2, 6), "too few uses"),
        ("A   gap.", (2, 3), "no word at the span"),
    ],
)
def test_a_word_without_senses_gets_null_and_a_reason(model, text, span, reason):
    (mention,) = msgspec.to_builtins(model.tag(text, span=span))["mentions"]
    assert mention["sense"] is None and mention["reason"] == reason


@pytest.mark.parametrize("text", ["bass", "The bass.", "Qwxz zzyq bass"])
def test_no_evidence_gives_the_commonest_sense_at_its_share(model, text):
    (mention,), commonest = model.tag(text, word="bass").mentions, model.senses("bass")[0]
    assert (mention.sense, mention.reason) == (commonest.sense, "no evidence")
    assert mention.confidence == commonest.share


def test_a_mention_with_no_evidence_follows_the_others_in_its_text(model, demo_dir):
    alone = Model.open(demo_dir, TagSettings(discourse=False))
    for text in (MUSIC, FISH):
        first, second = model.tag(f"{text}\nThe bass.", word="bass").mentions
        assert second.sense == first.sense and second.reason is None
        assert model.tag(f"{text}\nThe bass.", span=second.span).mentions == [second]
        assert alone.tag(f"{text}\nThe bass.", word="bass").mentions[1].reason == "no evidence"


@pytest.mark.parametrize(
    "text",
    [
        "She deposited money at the bank, then sat on the grassy bank of the river",
        "The bank approved the loan. The bank lends money. We fished from the bank of the river.",
    ],
)
def test_a_mentions_own_clear_evidence_stands(model, demo_dir, text):
    alone = Model.open(demo_dir, TagSettings(discourse=False)).tag(text, word="bank")
    assert model.tag(text, word="bank") == alone and len(alone.senses) == 2


def test_what_is_asked_beside_a_context_counts_and_one_text_is_not_many(model):
    context = Context(f"{FISH} The bank lends money.", "q", meta={"k": 1})
    answer = model.tag(context, word="bank")
    assert [m.word for m in answer.mentions] == ["bank"]
    assert (answer.id, answer.meta, context.word) == ("q", {"k": 1}, None)
    assert model.tag(context, span=answer.mentions[0].span) == answer
    assert model.tag_many(FISH) == [model.tag(FISH)]


def test_low_confidence_abstains_and_explanations_name_the_context(demo_dir):
    model = Model.open(demo_dir, TagSettings(min_confidence=0.8, explain=True))
    unsure, sure = model.tag_many([Context(text, word="bass") for text in ("The bass.", FISH)])
    assert (unsure.senses, unsure.mentions[0].reason) == ([], "low confidence")
    assert {"catch", "river"} <= set(sure.mentions[0].clues) <= {"catch", "river", "angler"}


def test_batching_changes_no_answer(model):
    contexts = [
        Context(text, word="bank" if n % 3 else None) for n, text in enumerate(["", *TEXTS[:30]])
    ]
    assert model.tag_many(contexts) == [model.tag(context) for context in contexts]
    assert model.tag_many([]) == []


def test_a_span_outside_the_text_is_refused(model):
    with pytest.raises(SenseStreamError, match="outside the text"):
        model.tag("bass", span=(2, 9))


def test_look_ups_say_why_there_is_nothing(model):
    assert "guitar" in [neighbour.word for neighbour in model.similar(" Bass ")]
    with pytest.raises(UnknownWordError, match='has not seen "zyzzyva"'):
        model.senses("zyzzyva")
    with pytest.raises(UnknownWordError, match=r"needs 20. That takes about [\d,]+ more words"):
        model.senses("reed")
