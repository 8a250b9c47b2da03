import json

import pytest

from sensestream.core.evaluate.evaluation import Evaluation
from sensestream.core.evaluate.settings import EvaluationSettings
from sensestream.core.evaluate.systems import from_model
from sensestream.core.messages import Annotation, Context, Mention
from sensestream.core.reading.labelled.instances import Instance
from sensestream.core.reading.settings import ReadSettings
from tests.services import processes


def run(*arguments):
    return processes.run("evaluate", *arguments)


def overall(path, **settings):
    evaluation = Evaluation(path, EvaluationSettings(**settings), ReadSettings())
    return [rows[0] for rows in evaluation.scores(evaluation.answers(None))]


@pytest.fixture
def gold(tmp_path):
    records = [
        {"id": f"b{i}", "text": "bass", "word": "bass", "gold": sense, "guess": guess}
        for i, (sense, guess) in enumerate([("fish", 1)] * 6 + [("music", 2)] * 4)
    ]
    (tmp_path / "gold.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return tmp_path / "gold.jsonl"


def test_answers_stand_beside_the_baselines_and_survive_as_a_key(gold, tmp_path):
    key = tmp_path / "guess.key"
    result = run(gold, "--answers-field", "guess", "--per-word", "--json", "--write-key", key)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["system"], row["word"]) for row in rows] == [
        ("guess", "bass.n"),
        ("guess", None),
        ("one sense", None),
        ("random", None),
        ("most frequent sense", None),
    ]
    assert (rows[1]["ari"], rows[2]["ari"], rows[4]["fine"]["recall"]) == (1, 0, 0.6)
    assert overall(gold, answers=key)[0].ari == 1


def test_a_rejected_record_is_named_and_the_rest_are_scored(gold):
    gold.write_text(gold.read_text() + '{"text": "x", "span": [0, 9], "gold": "fish"}\n')
    result = run(gold, "--answers-field", "guess")
    assert result.returncode == 1
    assert "line 11" in result.stderr
    assert "10 uses of 1 word" in result.stdout


def test_a_key_is_never_written_over_the_gold(gold):
    before = gold.read_text()
    assert run(gold, "--answers-field", "guess", "--write-key", gold).returncode == 2
    assert gold.read_text() == before


@pytest.mark.parametrize(
    ("sense", "gold", "forced", "exact"),
    [
        ("apple#company", "company", False, True),
        ("apple#1", "company", False, False),
        ("apple#1", "1", False, False),
        ("apple#1", "1", True, True),
    ],
)
def test_only_taught_names_are_scored_without_mapping(sense, gold, forced, exact):
    instance = Instance("apple.n", "1", {gold: 1}, Context("apple", word="apple"))
    annotation = Annotation(None, 1, {}, [sense], [Mention((0, 5), "apple", sense, "", 1, [])])
    system = from_model([instance], lambda contexts: [annotation], exact=forced)
    assert system.exact == exact
    assert system.answers == [{gold if exact else sense: 1}]


@pytest.mark.parametrize(
    ("name", "official"),
    [
        ("unimelb", (0.060205, 0.540438, 0.455602, 0.494407)),
        ("ai-ku", (0.065822, 0.854428, 0.245890, 0.381881)),
        ("uos", (0.044089, 0.475903, 0.429345, 0.451427)),
        ("random-3", (0.019748, 0.329688, 0.463738, 0.385390)),
    ],
)
def test_fuzzy_measures_equal_semevals_scorers(shared, name, official):
    folder = shared / "formats/semeval2013"
    own, *_ = overall(folder / f"{name}.key", key=folder / "gold-nouns.key")
    bcubed = own.fuzzy_bcubed
    found = own.fuzzy_nmi, bcubed.precision, bcubed.recall, bcubed.f
    assert found == pytest.approx(official, abs=1e-6)


def test_the_senseval_3_baseline_is_the_published_one(shared):
    folder = shared / "formats/senseval3-lexical-sample"
    own, *_, frequent = overall(folder / "EnglishLS.test", answers=folder / "EnglishLS.test.key")
    assert (own.uses, own.fine.recall) == (3944, 1)
    assert round(frequent.fine.recall, 3) == 0.552
    assert frequent.fine.recall < frequent.mixed.recall < frequent.coarse.recall
