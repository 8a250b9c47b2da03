import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensestream.core.reading import json_records
from sensestream.core.reading.documents import Read, read_contexts
from sensestream.core.reading.records import Rejected

TEXTS = st.lists(st.text() | st.text('[]{}",\\/#\n'), min_size=1, max_size=5)


@given(TEXTS, st.sampled_from([None, 0, 2]), st.booleans(), st.integers(1, 40))
def test_every_layout_gives_the_same_texts(texts, sent, indent, escaped, chunk):
    def dump(value):
        return json.dumps(value, indent=indent, ensure_ascii=escaped)

    records = [{"text": text, "meta": {"tags": [{}, []]}} for text in sent]
    layouts = "\n".join(map(dump, records)), dump(records), dump({"data": records}), dump(sent)
    with patch.object(json_records, "_CHUNK", chunk):
        for content in layouts:
            assert texts("a.json", content, read_contexts) == sent


@pytest.mark.parametrize(
    "bad",
    ['{"text": "open', '{"text": "a",', "[1]", "7", '{"text": "\\ud800"}', "{" + "[" * 5000],
    ids=lambda bad: bad[:12],
)
@pytest.mark.parametrize("place", [0, 1])
def test_a_bad_line_costs_only_itself(read, bad, place):
    lines = ['{"text": "a"}', '{"text": "b"}']
    lines.insert(place, bad)
    items = read("a.jsonl", "\n".join(lines))
    assert [item.line for item in items if isinstance(item, Rejected)] == [place + 1]
    assert [item.value.text for item in items if isinstance(item, Read)] == ["a", "b"]


def test_an_array_survives_a_bad_item_and_says_where_it_was_cut(read):
    one, bad, two, cut = read("a.json", '[\n{"text": "a"},\n{text},\n{"text": "b"},\n{"text')
    assert [item.line for item in (one, bad, two)] == [2, 3, 4]
    assert "Not valid JSON" in bad.reason
    assert "cut short" in cut.reason


def test_what_python_and_people_write_is_accepted(read):
    (item,) = read("a.json", '// export\n[{"text": "a, }", "time": NaN,},]')
    assert (item.value.text, item.value.time) == ("a, }", None)


def test_the_prefix_goes_only_before_ids_that_were_given(read):
    content = '{"id": 1, "text": "a"}\n{"text": "a"}\n'
    plain = [item.value.id for item in read("a.jsonl", content)]
    assert [item.value.id for item in read("a.jsonl", content, id_prefix="x/")] == ["x/1", plain[1]]
