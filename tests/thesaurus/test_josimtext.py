import gzip
import json
import subprocess
import sys
from collections import Counter

import pytest

from sensestream.core.errors import InputError
from sensestream.core.thesaurus.counts import read_counts
from sensestream.core.thesaurus.josimtext import thesaurus_lines
from sensestream.core.thesaurus.settings import ThesaurusSettings
from tests.thesaurus.agreement import Agreement, agreement, compare, entries

PAIRS = {
    ("bass", "amod(@,grilled)"): 5,
    ("bass", "dobj(play,@)"): 4,
    ("trout", "amod(@,grilled)"): 6,
    ("trout", "dobj(play,@)"): 1,
    ('"oud', "dobj(play,@)"): 7,
    ("null", "amod(@,void)"): 30,
}
EXPECTED = """\
"oud\t"oud\t0.00100
"oud\tbass\t0.00100
bass\tbass\t0.00200
bass\t"oud\t0.00100
bass\ttrout\t0.00100
null\tnull\t0.00100
trout\ttrout\t0.00100
trout\tbass\t0.00100
"""


@pytest.fixture
def folder(tmp_path):
    words, features = Counter(), Counter()
    for (word, feature), count in PAIRS.items():
        words[word] += count
        features[feature] += count
    tables = {"W": words, "F": features, "WF": {"\t".join(pair): n for pair, n in PAIRS.items()}}
    for name, table in tables.items():
        (tmp_path / name).write_text("".join(f"{key}\t{n}\n" for key, n in table.items()))
    return tmp_path


def text_of(folder, **settings):
    settings = ThesaurusSettings(**settings)
    counts = read_counts(folder, min_count=settings.min_count)
    return b"".join(thesaurus_lines(counts, settings)).decode()


def test_a_word_leads_its_own_entry_and_scores_are_shares_of_p(folder):
    assert text_of(folder) == EXPECTED


def test_one_neighbour_is_the_word_itself(folder):
    assert [line.split("\t")[1] for line in text_of(folder, neighbours=1).splitlines()] == [
        '"oud', "bass", "null", "trout",
    ]  # fmt: skip


def test_counts_that_are_all_too_rare_give_no_lines(folder):
    assert text_of(folder, min_count=100) == ""


def test_feature_totals_come_from_their_own_table(folder):
    table = folder / "F"
    table.write_text(table.read_text().replace("grilled)\t11", "grilled)\t50"))
    assert "trout" not in text_of(folder)


def test_compression_windows_line_ends_and_spark_parts_change_nothing(folder):
    words = (folder / "W").read_bytes()
    (folder / "W").unlink()
    (folder / "W.tsv.gz").write_bytes(
        gzip.compress(b"\xef\xbb\xbf" + words.replace(b"\n", b"\r\n"))
    )
    lines = (folder / "WF").read_text().splitlines(keepends=True)
    (folder / "WF").unlink()
    (folder / "WF").mkdir()
    for name, part in {
        "part-0": lines[:2],
        "part-1": [],
        "part-2": lines[2:],
        "_SUCCESS": [],
    }.items():
        (folder / "WF" / name).write_text("".join(part))
    assert text_of(folder) == EXPECTED


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        ("W", "bass\t9", "bass\tnine", "nine"),
        ("W", "bass\t9", "bass 9", "tabs"),
        ("W", "bass\t9", "bass\t-9", "negative"),
        ("W", "bass\t9\n", "", 'lacks "bass"'),
        ("W", "bass\t9", "bass\t6", 'counts "bass" fewer times'),
        ("W", "bass\t9", "bass\t9\nbass\t9", '"bass" twice'),
        ("WF", "\t30", "\t15\nnull\tamod(@,void)\t15", '"null" with .* twice'),
    ],
)
def test_a_faulty_table_is_named_with_the_cause(folder, table, old, new, message):
    (folder / table).write_text((folder / table).read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"{folder / table}\b.*{message}"):
        text_of(folder)


def test_a_missing_table_is_named(folder):
    (folder / "F").unlink()
    with pytest.raises(InputError, match="one F table"):
        text_of(folder)


def test_the_command_prints_the_thesaurus_as_text_or_json(folder):
    command = [sys.executable, "-m", "sensestream", "thesaurus", str(folder)]
    assert subprocess.check_output(command, text=True) == EXPECTED
    first = subprocess.check_output([*command, "--json"]).splitlines()[0]
    assert json.loads(first) == {"word": '"oud', "neighbour": '"oud', "score": 0.001}


def test_the_comparison_notices_a_changed_or_missing_score():
    changed = EXPECTED.replace("0.00200", "0.00300").splitlines()[:-1]
    assert compare(entries(changed), entries(EXPECTED.splitlines()), {}) == Agreement(6, 0, 0, 2)


def test_every_score_equals_josimtexts(shared):
    found = agreement(shared / "josimtext", text_of(shared / "josimtext").split("\n")[:-1])
    assert found.wrong == 0
    assert found.same > 900_000
