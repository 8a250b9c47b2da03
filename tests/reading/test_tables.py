import csv
import io
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sensestream.core.messages import Context, Document
from sensestream.core.reading.documents import Read, read_contexts
from sensestream.core.reading.labelled.files import read_labelled
from sensestream.core.reading.records import Rejected
from sensestream.core.reading.settings import ReadSettings

MARCH = datetime(2026, 3, 14, tzinfo=UTC)
CELLS = st.text('ab ,;\t|"\né', min_size=1).filter(str.strip)


@given(
    st.lists(CELLS, min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_spreadsheet_saves_comes_back(texts, cells, delimiter, end, quoting):
    # A quoted cell with both a line break and a tab can also be two rows of unquoted TSV.
    assume(delimiter != "\t" or not any({"\t", "\n"} <= set(cell) for cell in cells))
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=delimiter, lineterminator=end, quoting=quoting)
    writer.writerows([("ID", "Text"), *enumerate(cells)])
    assert texts("a.csv", saved.getvalue(), read_contexts) == cells


@pytest.mark.parametrize(
    "content",
    [
        "id,text,date,source\n1,He plays bass.,2026-03-14,news\n",
        "sep=;\r\nID;Text ;Date;SOURCE\r\n;;;\r\n1;He plays bass.;14.03.2026;news \r\n;;;\r\n",
        "Export, March,,\n\nid,text,date,source,\n1,He plays bass.,2026-03-14,news,\n",
        'id, text, date, source\r1, "He plays bass.", 14 March 2026, news',
        "Post,,,Origin\nid,text,date,source\n1,He plays bass.,2026-03-14,news\n",
        "Reviews\nid|body|date|source\n1|He plays bass.|2026-03-14|news\n",
        'id,text,time,meta\n1,He plays bass.,1773446400,"{""source"": ""news""}"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    (item,) = read("a.csv", content)
    assert item.value == Document("He plays bass.", "1", MARCH, {"source": "news"})


@pytest.mark.parametrize("header", ["id,kind,body", ",kind,body"])
def test_a_row_of_data_is_not_taken_for_the_header(texts, header):
    rows = f"{header}\n1,text,He plays bass.\n2,note,She plays it too.\n"
    assert texts("a.csv", rows) == ["He plays bass.", "She plays it too."]


def test_columns_of_one_name_each_keep_their_value(read):
    (item,) = read("a.csv", "a,a_3,a,text\n1,2,3,He plays bass.\n")
    assert (item.value.text, [*item.value.meta.values()]) == ("He plays bass.", ["1", "2", "3"])


def test_a_cell_may_be_very_long(texts):
    assert texts("a.csv", f'id,text\n1,"{"a, b " * 100_000}"\n') == ["a, b " * 100_000]


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        (
            "title,body\nA big bass,He caught it today\n",
            {},
            '"title", "body". Name it with --text-',
        ),
        ("id,text\n1,a\n", {"time_field": "when"}, 'no column "when" for --time-field'),
    ],
)
def test_unclear_columns_get_one_message(read, content, settings, cause):
    (item,) = read("a.csv", content, **settings)
    assert cause in item.reason


def test_a_bad_row_costs_only_itself(read):
    items = read("a.csv", 'id,text\n1,"one\nmore"\n2,"open\n3,three\n4,a,b\n5,\n6,"six"\n')
    assert [item.line for item in items if isinstance(item, Rejected)] == [4, 6, 7]
    assert [item.value.id for item in items if isinstance(item, Read)] == ["1", "3", "6"]


def test_quotes_in_unquoted_tsv_are_text(texts):
    cells = ['"Hello," he said', '"open', "plain", 'closed"']
    assert texts("a.tsv", "id\ttext\n" + "".join(f"1\t{cell}\n" for cell in cells)) == cells


def test_a_clock_column_is_not_the_date_and_times_can_be_turned_off(read):
    content = "text,time,date\nbass,10:30,2026-03-14\n"
    assert read("a.csv", content)[0].value.time == MARCH
    assert read("a.csv", content, time_field="")[0].value.time is None


def test_a_picked_time_column_costs_only_the_dates_that_it_lacks(read):
    clock, dated, ambiguous = read("a.csv", "text,time\na,10:42\nb,2026-03-14\nc,01/02/2026\n")
    assert (clock.value, dated.value.time) == (Document("a", meta={"time": "10:42"}), MARCH)
    assert "--time-format" in ambiguous.reason
    assert read("a.csv", "text,time,created_at\na,2h,2026-03-14\n")[0].value.time == MARCH


def test_columns_say_what_to_tag_unless_only_the_text_s_is_named(read):
    content = "body,word,start,end\nHe plays bass.,bass,9,13\n"
    marked = Context("He plays bass.", span=(9, 13), word="bass")
    assert read("a.csv", content, read_contexts)[0].value == marked
    named = {"text_field": ("body",)}
    unmarked = Context("He plays bass.", meta={"word": "bass", "start": "9", "end": "13"})
    assert read("a.csv", content, read_contexts, **named)[0].value == unmarked
    named |= {"word_field": "word", "span_field": ("start", "end")}
    assert read("a.csv", content, read_contexts, **named)[0].value == marked
    assert "--pos-field" in read("a.csv", content, read_contexts, pos_field="kind")[0].reason


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "body,span,gold\nA bass.,2-6,1234567\nA bass.,2-6,1234568\n"),
        (
            "a.jsonl",
            '{"body": "A bass.", "span": [2, 6], "gold": 1234567.0}\n'
            '{"body": "A bass.", "start": 2, "end": 6, "gold": 1234568.0}\n',
        ),
    ],
)
def test_labelled_uses_keep_their_spans_and_every_digit_of_their_senses(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    uses = read_labelled(tmp_path / name, ReadSettings(text_field=("body",))).instances
    assert [(use.context.span, *use.senses) for use in uses] == [
        ((2, 6), "1234567"),
        ((2, 6), "1234568"),
    ]


def test_a_corrected_row_keeps_its_label_and_span(read):
    (item,) = read("a.csv", "Text;Span;Sense\n'@Shell pays;1,6;company \n", read_contexts)
    assert item.value.text[slice(*item.value.span)] == "Shell"
    assert item.record["sense"] == "company"


def test_parquet_columns_become_plain_values(read):
    import pyarrow as pa
    import pyarrow.parquet as pq

    time = pa.array([1773446400 * 10**9 + 1] * 2, pa.timestamp("ns"))
    columns = {"Id": [1, 2], "Text": ["bass", None], "time": time, "price": [Decimal("1.5")] * 2}
    saved = io.BytesIO()
    pq.write_table(pa.table(columns), saved)
    good, bad = read("a.parquet", saved.getvalue())
    assert good.value == Document("bass", "1", MARCH, {"price": "1.5"})
    assert isinstance(bad, Rejected) and bad.line == 2
    assert "Parquet" in read("a.parquet", saved.getvalue()[:-20])[0].reason


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "id,text\n7,A boat.\n"), ("a.jsonl", '{"id":7,"text":"A boat."}')],
)
def test_empty_id_field_leaves_a_record_known_by_its_text(read, name, content):
    (item,) = read(name, content, id_field="", id_prefix="2025/")
    assert item.value.id == Document("A boat.").id
