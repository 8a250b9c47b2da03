import csv
import gzip
import io

import pytest

from sensestream.core.errors import InputError
from sensestream.core.reading.labelled.files import kind_of, read_labelled
from sensestream.core.reading.labelled.instances import Instance
from sensestream.core.reading.labelled.keys import align, key_lines, read_key
from sensestream.core.reading.labelled.pairs import read_pairs

LEXICAL_SAMPLE = """\
<lexelt item="bank.n">
<instance id="bank.1" docsrc="x">
<answer instance="bank.1" senseid="money"/><answer instance="bank.1" senseid="building"/>
<context>
AT&T paid &frac12 to the <head>banks</head> , and   the <head>bank</head> kept it .
</context>
</instance>
</lexelt>
<lexelt item="play.v">
<instance id="play.1"><context><head> Play </head> it .</context></instance>
</lexelt>
"""
ALL_WORDS = """\
<?xml version="1.0" encoding="UTF-8" ?>
<corpus><text id="d000"><sentence id="d000.s000">
<wf lemma="it" pos="PRON">It</wf><wf lemma="be" pos="VERB">&apos;s</wf>
<instance id="d000.s000.t000" lemma="late" pos="ADJ">late</instance>
</sentence><sentence id="d000.s001">
<instance id="d000.s001.t000" lemma="moving_van" pos="NOUN">Moving vans</instance>
<instance id="d000.s001.t001" lemma="wait" pos="VERB">wait</instance>
</sentence></text></corpus>
"""
TABLE = (
    "context_id\ttarget\ttarget_pos\ttarget_position\tgold_sense_ids\tpredict_sense_ids\t"
    "golden_related\tpredict_related\tcontext\n"
    'a.1\tbass\tn\t6,10\tfish/4,food/2\t7\t\t\t"Nice bass."\n'
    "a.2\tadd\tv\t0,3\tsum\t-1\t\t\tAdd it.\n"
)


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def uses(labelled):
    return [
        (use.item, use.context.text[slice(*use.context.span)], use.context.pos, use.senses)
        for use in labelled.instances
    ]


def test_a_lexical_sample_needs_no_root_element_or_declared_entities(write):
    labelled = read_labelled(write("sample.train", LEXICAL_SAMPLE))
    assert uses(labelled) == [("bank.n", "banks", "noun", {"money": 1, "building": 1})]
    text = labelled.instances[0].context.text
    assert text == "AT&T paid ½ to the banks , and the bank kept it ."
    assert [(r.line, r.reason) for r in labelled.rejected] == [(10, "The use has no gold sense.")]


def test_a_test_files_key_is_found_beside_it_even_compressed(write):
    unanswered = LEXICAL_SAMPLE.replace("<answer", "<ignored")
    write("sample.test.key.gz", gzip.compress(b"play.v play.1 music\r\n"))
    labelled = read_labelled(write("sample.test.gz", gzip.compress(unanswered.encode())))
    assert uses(labelled) == [("play.v", "Play", "verb", {"music": 1})]
    assert labelled.unlabelled == 1


def test_all_words_instances_keep_the_sentences_around_them(write):
    write("x.gold.key.txt", "d000.s000.t000 a\nd000.s001.t000 b c\nd000.s001.t001 d\n")
    labelled = read_labelled(write("x.data.xml", ALL_WORDS))
    assert uses(labelled) == [
        ("late.a", "late", "adj", {"a": 1}),
        ("moving_van.n", "Moving vans", "noun", {"b": 1, "c": 1}),
        ("wait.v", "wait", "verb", {"d": 1}),
    ]
    assert labelled.instances[1].context.word == "moving van"
    assert {use.context.text for use in labelled.instances} == {"It 's late Moving vans wait"}


@pytest.mark.parametrize("text", [LEXICAL_SAMPLE[:200], ALL_WORDS.partition("</text>")[0]])
def test_a_senseval_file_that_is_cut_short_is_refused(write, text):
    with pytest.raises(InputError, match="cut short"):
        read_labelled(write("cut.xml", text))


def test_an_instance_with_no_head_is_rejected_by_line(write):
    labelled = read_labelled(write("x", LEXICAL_SAMPLE.replace("<head> Play </head>", "Play")))
    assert [(r.line, "<head>" in r.reason) for r in labelled.rejected] == [(10, True)]


def test_context_evals_quotes_are_text(write):
    labelled = read_labelled(write("contexts.csv", TABLE))
    assert uses(labelled) == [
        ("bass.n", "bass", "noun", {"fish": 4, "food": 2}),
        ("add.v", "Add", "verb", {"sum": 1}),
    ]
    assert [use.answer for use in labelled.instances] == [{"7": 1}, {}]


@pytest.mark.parametrize("delimiter", "\t;,")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_context_evals_table_is_the_same_after_a_spreadsheet(write, delimiter, quoting):
    saved = io.StringIO()
    rows = (line.split("\t") for line in TABLE.splitlines())
    csv.writer(saved, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert read_labelled(write("saved.csv", saved.getvalue())) == read_labelled(write("t", TABLE))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"text": "Two Bass", "span": [4, 8], "gold": 1}\n'),
        ("a.jsonl", '{"text": "Two Bass", "span": [4, 8], "sense": ["1"]}\n'),
        ("a.csv", "Text;Start;End;Gold\r\nTwo Bass;4;8;1\r\n"),
    ],
)
def test_labelled_contexts_come_in_any_format(write, name, text):
    assert uses(read_labelled(write(name, text))) == [("bass.n", "Bass", None, {"1": 1})]


def test_contexts_with_no_senses_or_no_target_are_refused(write):
    with pytest.raises(InputError, match="names no senses"):
        read_labelled(write("a.jsonl", '{"text": "Bass", "word": "bass"}'))
    with pytest.raises(InputError, match='line 1: There is no "span" or "word"'):
        read_labelled(write("a.jsonl", '{"text": "Bass", "gold": "fish"}'))


def test_a_key_has_weights_only_where_every_sense_does(write):
    key = read_key(write("k", "a.n 1 x/3 y/1 !! sure\n\na.n 2 x/3 y\na.n 3\n"))
    assert [entry.senses for entry in key] == [{"x": 3, "y": 1}, {"x": 1, "y": 1}, {}]


@pytest.mark.parametrize("line", ["a.n 1 y", "a.n 2 y/-1", "a.n 2 y/nan", "a.n 2 y/high", "a.n"])
def test_a_faulty_key_names_the_line(write, line):
    with pytest.raises(InputError, match="line 2"):
        read_key(write("k", f"a.n 1 x\n{line}\n"))


def test_written_answers_read_back_whatever_their_names(write):
    instances = [Instance(item, "use 1", {}) for item in ("hot dog.n", "bank.n", "bass.n")]
    answers = [{"food/snack": 1}, {"river\nside": 0.75, "money": 0.25}, {}]
    key = read_key(write("k", "".join(key_lines(instances, answers))))
    found = [entry and entry.senses for entry in align(instances, key)]
    assert found == [{"food_snack": 1}, {"river_side": 0.75, "money": 0.25}, None]


@pytest.mark.parametrize(
    "text",
    [
        "Tiger\tcat\t7.5\r\nbook\tpaper\t7\r\n",
        "Word 1,Word 2,Human (mean),1,2\ntiger,cat,7.5,9,6\nbook,paper,7,8,6\n",
        "tiger;cat;7,5\nbook;paper;7\n",
        "word1\tword2\tPOS\tSimLex999\nold\tnew\tA\t1.5\ntiger\tcat\tN\t7.5\t2.7\nbook\tpaper\tN\t7\t1",
    ],
)
def test_rated_pairs_are_the_nouns_of_a_similarity_set(write, text):
    assert kind_of(write("set.txt", text)) == "similarity"
    pairs = [pair[:3] for pair in read_pairs(write("set.txt", text))]
    assert pairs == [("tiger", "cat", 7.5), ("book", "paper", 7)]


def test_a_pair_with_no_rating_is_refused_even_right_under_the_header(write):
    with pytest.raises(InputError, match="line 2"):
        read_pairs(write("set.txt", "a\tb\trating\tspread\ntiger\tcat\t\t2\n"))
