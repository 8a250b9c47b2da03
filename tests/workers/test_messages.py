"""What needs no broker."""

import json
import random
from typing import get_args

import jsonschema
import pytest

from sensestream.core.errors import UsageError
from sensestream.core.reading.fields import FieldSettings, to_context
from sensestream.core.store.layout import id_key
from sensestream.core.store.versions import Stamp, Version
from sensestream.core.text.parser import Parser
from sensestream.workers.decoding import decode_record
from sensestream.workers.envelope import join, unwrap, wrap
from sensestream.workers.kafka.letters import Unusable
from sensestream.workers.kafka.records import KafkaRecord
from sensestream.workers.parse import ParseStage
from sensestream.workers.runtime.metrics import DocumentMetrics
from sensestream.workers.schemas import schema
from sensestream.workers.settings import (
    GroupSettings,
    KafkaSettings,
    PublicTopic,
    ScheduleSettings,
    TopicSettings,
    UpSettings,
)
from tests.services.deployment import ROOT
from tests.workers.texts import BASS, DOCUMENTS


def record(value, offset=0):
    return KafkaRecord("topic", 0, offset, 1, None, value)


def test_text_that_makes_the_parser_raise_costs_only_itself():
    class Brittle(Parser):
        def parse(self, texts):
            if "poison" in texts:
                raise ValueError(f"cannot parse {texts}")
            return super().parse(texts)

    texts = ["One.", "Two.", "poison", "Four.", "Five."]
    records = [record(json.dumps({"id": t, "text": t}).encode(), n) for n, t in enumerate(texts)]
    messages, (rejection,) = ParseStage(Brittle(), FieldSettings(), DocumentMetrics("parse"))(
        records
    )
    assert [message.key for message in messages] == [id_key(t) for t in texts if t != "poison"]
    assert (rejection.record.offset, rejection.why.reason) == (2, "failed")
    assert "ValueError" in rejection.why.error and "poison" not in rejection.why.error


def test_long_version_travels_in_parts_and_is_checked_when_joined():
    version = Version("book", Stamp(1, 2, 3), b"x", compressed_text=random.randbytes(3_000_000))
    parts = [unwrap(message.value) for message in wrap(version, "pipeline")]
    assert [(part.index, part.count) for part in parts] == [(i, 4) for i in range(4)]
    assert join(parts[0], b"".join(part.data for part in parts)) == version
    with pytest.raises(Unusable, match="checksum"):
        join(parts[0], b"".join(part.data for part in reversed(parts)))


@pytest.mark.parametrize("value", [b'\xef\xbb\xbf{"text": "a"}', b'{"text": "a", "x": NaN}'])
def test_json_as_windows_and_python_write_it_is_read(value):
    assert decode_record(record(value), to_context, FieldSettings())[0].text == "a"


def test_bad_context_in_its_own_shape_keeps_its_id():
    fields = FieldSettings(text_field=("post.body",), id_field="post.key")
    with pytest.raises(Unusable) as caught:
        decode_record(record(b'{"post": {"key": 12, "body": {}}}'), to_context, fields)
    assert caught.value.id == "12"


@pytest.mark.parametrize("topic", get_args(PublicTopic))
def test_published_schema_is_current(topic):
    published = json.loads((ROOT / "docs" / "schemas" / f"{topic}.json").read_text())
    assert published == schema(topic), f'Write it again with "sensestream schema {topic}".'


def test_schemas_of_input_need_only_a_text():
    for topic, full in [("documents", DOCUMENTS[0]), ("contexts", BASS)]:
        validator = jsonschema.Draft202012Validator(schema(topic))
        assert validator.is_valid(full) and validator.is_valid({"text": "", "extra": 1})
        assert not validator.is_valid({"id": "a"})


@pytest.mark.parametrize(
    ("settings", "values"),
    [
        (TopicSettings, {"contexts_topic": "loop", "annotations_topic": "loop"}),
        (TopicSettings, {"parse_group": "one", "disambiguate_group": "one"}),
        (TopicSettings, {"max_message_bytes": 10}),
        (TopicSettings, {"retention": "6m"}),
        (TopicSettings, {"replays_topic": "same", "documents_topic": "same"}),
        (UpSettings, {"workers": 0}),
        (KafkaSettings, {"sasl_username": "alone"}),
        (ScheduleSettings, {"rebuild_every": "often"}),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, values):
    with pytest.raises(UsageError):
        settings(**values)


def test_password_is_never_shown_nor_sent_in_the_clear_by_default():
    settings = KafkaSettings(sasl_username="user", sasl_password="hush")
    assert settings.encrypted and "hush" not in repr(settings)


def test_tagging_starts_where_learning_does_unless_told_otherwise():
    assert GroupSettings(start="latest").start_of("disambiguate") == "latest"
    apart = GroupSettings(tag_from="latest")
    assert (apart.start_of("parse"), apart.start_of("disambiguate")) == ("earliest", "latest")
