from contextlib import suppress
from datetime import UTC, datetime
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensestream.core.errors import InputError, UsageError
from sensestream.core.messages import Context, Document
from sensestream.core.reading.fields import (
    FieldSettings,
    document_id,
    salvage,
    to_context,
    to_document,
)
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.reading.times import to_time

OURS = FieldSettings()
KEYED = FieldSettings(id_field="id")
THEIRS = FieldSettings(text_field=("text",))
MARCH = datetime(2026, 3, 14, tzinfo=UTC)


def test_our_own_shape_ignores_unknown_fields_and_keeps_meta():
    record = {"id": 7, "text": "a\r\nb", "time": "2026-03-14", "meta": {"x": None}, "other": 1}
    assert to_document(record, OURS) == Document("a\nb", "7", MARCH, {"x": None})


def test_other_shapes_are_read_by_dotted_path_and_the_rest_is_meta():
    record = {"Key": 0, "post": {"title": "A", "body": "B", "lang": "en"}, "at.utc": 1773446400}
    settings = FieldSettings(("post.title", "post.lead", "post.body"), "key", "at.utc")
    assert to_document(record, settings) == Document("A\nB", "0", MARCH, {"post": {"lang": "en"}})
    assert record["post"] == {"title": "A", "body": "B", "lang": "en"}


def test_a_context_keeps_its_text_as_sent():
    record = {"text": "😀\r\nbass", "span": [3, 7], "pos": "NOUN"}
    assert to_context(record, OURS) == Context("😀\r\nbass", span=(3, 7), pos="noun")


@pytest.mark.parametrize(
    "span",
    [{"span": spelt} for spelt in ("9,13", "[9, 13]", "(9 13)", "9-13", "9:13", [9.0, "13"])]
    + [{"start": "9", "end": "13.0"}, {"span": None, "Span Start": 9, "Span End": 13}],
)
def test_a_span_may_be_spelt_in_many_ways(span):
    assert to_context({"text": "He plays bass.", "id": 1, **span}, KEYED).span == (9, 13)


@pytest.mark.parametrize(
    "own",
    [
        {"pos": "till-7"},
        {"span": "00f067aa"},
        {"start": 1767225600, "end": 1767225700},
        {"start": 9, "end": 13},
        {"word": "urgent"},
    ],
)
def test_the_user_s_own_fields_are_no_instructions(own):
    expected = Context("He plays bass.", meta=own)
    assert to_context({"text": "He plays bass.", **own}, THEIRS) == expected


@pytest.mark.parametrize("span_field", [("at.both",), ("at.from", "at.to")])
def test_named_fields_say_what_to_tag_where_a_record_has_them(span_field):
    settings = FieldSettings(("body",), span_field=span_field, word_field="term", pos_field="kind")
    record = {"body": "He plays bass.", "word": "urgent"}
    assert to_context(record, settings) == Context("He plays bass.", meta={"word": "urgent"})
    record |= {"at": {"both": "9-13", "from": 9, "to": 13}, "term": "bass", "kind": "N"}
    context = to_context(record, settings)
    assert (context.span, context.word, context.pos) == ((9, 13), "bass", "noun")
    with pytest.raises(InputError, match='"kind" is "till-7"'):
        to_context(record | {"kind": "till-7"}, settings)


@pytest.mark.parametrize("time", ["10:42", "soon", 42, {"spent": 3}])
def test_what_is_no_time_costs_only_the_date_unless_the_user_said_it_is_one(time):
    record = {"text": "x", "time": time}
    assert to_document(record, THEIRS) == Document("x", meta={"time": time})
    assert to_document(record, OURS) == Document("x")
    for named in {"time_field": "time"}, {"time_format": "%d/%m/%Y"}:
        with pytest.raises(InputError, match="--time-format"):
            to_document(record, FieldSettings(**named))


@pytest.mark.parametrize("time", ["01/02/2026", 46095])
def test_an_ambiguous_date_is_neither_guessed_nor_dropped(time):
    with pytest.raises(InputError, match="--time-format"):
        to_document({"text": "x", "time": time}, THEIRS)


def test_a_bad_context_is_known_by_its_document_s_id():
    record = {"text": "a\r\nb", "span": "wrong", "meta": {"shop": 3}}
    assert document_id(record["text"]) == to_document(record, OURS).id == Document("a\nb").id
    assert salvage(record, OURS) == (Document("a\nb").id, {"shop": 3})
    assert salvage({"id": 7, "text": 5, "shop": 3}, THEIRS) == ("7", {"shop": 3})
    assert salvage({"text": "x"}, FieldSettings(id_field="key")) == (None, {})


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ([1], "Expected an object"),
        ({"post": {"body": "x"}}, '"post.body"; name the right one with --text-field'),
        ({"text": 5}, "must be text"),
        ({"text": None}, "is empty"),
        ({"text": "x", "id": True}, "text or a number"),
        ({"text": "x", "meta": "y"}, "must be an object"),
        ({"text": "x", "span": [0, 2]}, "outside the text"),
        ({"text": "x", "span": "0.1"}, "a start and an end"),
        ({"text": "x", "span": [0, "N/A"]}, 'its end is "N/A"'),
        ({"text": "x", "span": [None, 1]}, "its start is null"),
        ({"text": "x", "pos": "adverb"}, "noun, verb or adj"),
    ],
)
def test_a_bad_record_names_its_cause(record, cause):
    with pytest.raises(InputError, match=cause):
        to_context(record, OURS)


def test_a_misspelt_id_field_is_not_taken_for_no_id():
    with pytest.raises(InputError, match="--id-field"):
        to_document({"text": "x", "key": 1}, FieldSettings(id_field="kye"))


NAMES = st.sampled_from(["text", "id", "time", "meta", "span", "word", "pos", "start", "end"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("01239-/:, TZa"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=4,
)


@given(st.dictionaries(NAMES, VALUES), st.sampled_from([OURS, KEYED, THEIRS]))
def test_any_record_gives_a_message_or_an_input_error(record, settings):
    assert isinstance(salvage(record, settings)[1], dict)
    for convert in to_document, to_context:
        with suppress(InputError):
            assert isinstance(convert({"text": "x"} | record, settings).meta, dict)


@given(st.datetimes(datetime(1974, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC)))
def test_every_spelling_of_a_moment_is_that_moment(moment):
    moment = moment.replace(microsecond=0)
    seconds = int(moment.timestamp())
    spellings = [moment.isoformat(), format_datetime(moment), f"{moment:%Y/%m/%d %H:%M:%S}"]
    for spelt in *spellings, seconds, str(seconds), seconds * 1000, moment.replace(tzinfo=None):
        assert to_time(spelt) == moment


@pytest.mark.parametrize(
    ("value", "format", "expected"),
    [
        (1999, None, "1999-01-01 00:00"),
        ("2026-03", None, "2026-03-01 00:00"),
        ("20260314", None, "2026-03-14 00:00"),
        ("14.03.2026", None, "2026-03-14 00:00"),
        ("3/14/2026 1:30 PM", None, "2026-03-14 13:30"),
        ("4 March 2026", None, "2026-03-04 00:00"),
        ("Sat, 14 Mar 2026 10:00:00 EST", None, "2026-03-14 15:00"),
        ("Sat Mar 14 2026 10:00:00 GMT+0100", None, "2026-03-14 09:00"),
        ("01/02/2026", "day-first", "2026-02-01 00:00"),
        ("01/02/26", "month-first", "2026-01-02 00:00"),
        ("01/02/2026", "%d/%m/%Y", "2026-02-01 00:00"),
        ("46095.5", "spreadsheet", "2026-03-14 12:00"),
    ],
)
def test_times_come_out_in_utc(value, format, expected):
    assert to_time(value, format) == datetime.fromisoformat(expected + "Z")


@pytest.mark.parametrize(
    "value", ["01/02/2026", "2.14.2026 10:00", "13/02/26", 46095, "10:30", "March 4", "soon", True]
)
def test_a_time_is_never_guessed(value):
    with pytest.raises(InputError, match="--time-format"):
        to_time(value)


@pytest.mark.parametrize(
    "wrong", [{"time_format": "dd/mm/yyyy"}, {"encoding": "klingon"}, {"span_field": (*"abc",)}]
)
def test_a_wrong_setting_is_refused_before_reading(wrong):
    with pytest.raises(UsageError):
        ReadSettings(**wrong)
