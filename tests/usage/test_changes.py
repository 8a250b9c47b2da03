import json
from collections import Counter
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from sensestream import Document, Model, RebuildSettings, forget, learn, name_senses, rebuild, teach
from sensestream.core.errors import InputError, UsageError
from sensestream.core.usage import counting
from sensestream.corpus import Corpus
from tests.sample import DOCUMENTS, UNDATED, about

BEFORE, AFTER = "..2026-08", "2026-09.."


@pytest.fixture(scope="module")
def young(corpus):
    """The sense of "cloud" that the sample's last months bring."""
    return corpus.model.tag("We store our files in the cloud.", word="cloud").senses[0]


def test_history_counts_what_the_concordance_shows(corpus, young):
    history = corpus.history("cloud")
    uses = Counter((f"{u.time:%Y-%m}", u.sense) for u in corpus.uses("cloud", limit=None).uses)
    counts = {(p.name, own.sense): own for p in history.periods for own in p.senses}
    assert history.period == "month"
    assert {key: own.count for key, own in counts.items() if own.count} == uses
    assert counts["2025-06", young].share == 0 < 0.5 < counts["2026-11", young].share
    assert (
        sum(period.tokens for period in history.periods) == corpus.model.inventory.provenance.tokens
    )
    last = history.periods[-1]
    assert sum(own.per_million for own in last.senses) == pytest.approx(
        1e6 * last.uses / last.tokens, rel=1e-4
    )


def test_a_sampled_history_keeps_its_totals(corpus, monkeypatch):
    exact = corpus.history("bass", "year").periods
    monkeypatch.setattr(counting, "_DOCUMENTS", 50)
    monkeypatch.setattr(counting, "_LEAST_A_GROUP", 5)
    for whole, sampled in zip(exact, corpus.history("bass", "year").periods, strict=True):
        assert (sampled.uses, sampled.estimated, whole.estimated) == (whole.uses, True, False)
        assert sampled.senses[0].share == pytest.approx(whole.senses[0].share, abs=0.2)


@pytest.mark.parametrize("word", ["bass", "bass#2", "savings account", "catch.v"])
def test_a_count_is_that_of_the_concordance(corpus, word):
    count, uses = corpus.count(word, "2025-02"), corpus.uses(word, "2025-02", limit=None).uses
    assert (count.uses, count.estimated) == (len(uses), False) and uses


def test_only_a_sense_s_count_is_estimated(corpus, monkeypatch):
    exact = corpus.count("bass"), corpus.count("bass#2")
    monkeypatch.setattr(counting, "_DOCUMENTS", 60)
    assert corpus.count("bass") == exact[0]
    sampled = corpus.count("bass#2")
    assert sampled.estimated and sampled.uses == pytest.approx(exact[1].uses, rel=0.3)


@pytest.mark.parametrize("word", ["cloud", "savings account"])
def test_a_word_s_trend_counts_its_documents_among_all(corpus, word):
    months = {use.document: f"{use.time:%Y-%m}" for use in corpus.uses(word, limit=None).uses}
    points = corpus.trend(word).points
    assert {p.name: p.count for p in points if p.count} == Counter(months.values())
    assert {p.name: p.total for p in points} == Counter(f"{d.time:%Y-%m}" for d in DOCUMENTS)


def test_a_sense_s_trend_counts_its_uses_among_its_word_s(corpus, young):
    counted = [(p.senses[0].count, p.uses) for p in corpus.history(young).periods]
    assert [(p.count, p.total) for p in corpus.trend(young).points] == counted


def test_every_id_that_a_sense_has_had_leads_to_its_events_and_uses(run, demo_copy, young):
    before = Corpus.open(demo_copy)
    name_senses({young: "computing"}, dir=demo_copy)
    name_senses({"cloud#computing": "it"}, dir=demo_copy)
    after = Corpus.open(demo_copy)
    for id in young, "cloud#computing", "cloud#it":
        assert after.changes(word=id) == before.changes(word=young)
        assert after.count(id) == before.count(young)
    assert "cloud#it emerged" in run("changes", "--word", young, "--dir", demo_copy).stdout
    name_senses({"cloud#1": "computing"}, dir=demo_copy)  # a name that is given again is free
    assert Corpus.open(demo_copy).changes(word="cloud#computing") == []


def test_a_taught_sense_s_old_name_leads_to_it(demo_copy):
    seeds = {"fish": {"collocates": ["trout"]}, "music": {"collocates": ["guitar"]}}
    teach({"bass": seeds}, dir=demo_copy)
    name_senses({"bass#fish": "perch"}, dir=demo_copy)
    teach({"bass": {"music": {"collocates": ["drum"]}}}, add=True, dir=demo_copy)
    corpus = Corpus.open(demo_copy)
    assert {use.sense for use in corpus.uses("bass#fish").uses} == {"bass#perch"}


def test_arrival_order_and_a_wrong_date_move_nothing(corpus, tmp_path):
    stray = Document("A cloud hid the sun.", "stray", datetime(1970, 1, 1, tzinfo=UTC))
    learn([*reversed(DOCUMENTS), stray], dir=tmp_path, rebuild=False)
    other = Corpus(tmp_path, corpus.model)
    assert other.history("cloud") == replace(corpus.history("cloud"), left_out=1)
    assert other.compare("2025", AFTER) == corpus.compare("2025", AFTER)


def test_undated_documents_have_no_history(corpus, tmp_path):
    learn(UNDATED[:30], dir=tmp_path, rebuild=False)
    undated = Corpus(tmp_path, corpus.model)
    assert undated.history("bass").periods == []
    assert "time" in undated.history("bass").reason
    with pytest.raises(InputError, match="time"):
        undated.compare(BEFORE, AFTER)


def test_a_comparison_ranks_the_new_sense_first_with_its_earliest_use(corpus, young):
    first, *rest = corpus.compare(BEFORE, AFTER)
    uses = corpus.uses(young, sort="oldest", since="2026-09", limit=None).uses
    assert (first.change, first.sense, first.before.documents) == ("emerged", young, 0)
    assert first.after.documents == len({use.document for use in uses})
    assert (first.earliest.document, first.earliest.span) == (uses[0].document, uses[0].span)
    assert {"rose", "fell"} & {candidate.change for candidate in rest}
    assert "cloud" not in {candidate.word for candidate in rest}  # the weather is as it was
    assert corpus.compare(BEFORE, AFTER, word="cloud") == [first]


def test_time_run_backwards_makes_the_sense_fade(corpus, young, tmp_path):
    end = datetime(2027, 1, 1, tzinfo=UTC)
    learn([replace(d, time=end + (end - d.time)) for d in DOCUMENTS], dir=tmp_path, rebuild=False)
    first = Corpus(tmp_path, corpus.model).compare("..2027-04", "2027-06..")[0]
    assert (first.change, first.sense) == ("faded", young)


def test_one_long_or_repeated_text_is_no_change(corpus, demo_copy):
    time = datetime(2026, 10, 1, tzinfo=UTC)
    copies = [Document(f"He plays bass in a band of {n}.", f"copy{n}", time) for n in range(100)]
    long = "\n".join(f"She plays bass and guitar with {'a' * n}." for n in range(2, 40))
    learn([*copies, Document(long, "long", time)], dir=demo_copy, rebuild=False)
    found = Corpus.open(demo_copy).compare(BEFORE, AFTER, word="bass")
    assert all(c.change in ("rose", "fell") and c.after.of_documents < 30 for c in found)
    assert Corpus.open(demo_copy).history("bass").periods[-3].uses > 100


def test_time_ranges_must_be_apart_and_hold_documents(corpus):
    with pytest.raises(UsageError, match="must end before"):
        corpus.compare("2025..2026", "2026")
    with pytest.raises(InputError, match=r"--before holds no document.*2025-01-02 to 2026-12-30"):
        corpus.compare("1990", "2026")


def test_events_can_be_chosen_by_word_sense_and_time(corpus, young):
    (event,) = corpus.changes(word=young)
    assert (event.event, event.sense) == ("emerged", young)
    assert event in corpus.changes("1d", "Cloud")
    assert corpus.changes(word="bass") == corpus.changes("2999") == []


def test_the_commands_show_the_new_sense(run, demo_dir, young):
    def lines(*arguments):
        return run(*arguments, "--dir", demo_dir).stdout.splitlines()

    assert any(f"{young} " in line and "new meaning" in line for line in lines("changes"))
    assert json.loads(*lines("changes", "--word", young, "--json"))["event"] == "emerged"
    assert lines("changes", "--before", BEFORE, "--after", AFTER)[0].startswith(f"{young} emerged")
    chart = lines("senses", "cloud", "--history", "--period", "quarter")
    assert any(line.startswith(f"{young}  ······") for line in chart)
    assert len(json.loads(*lines("senses", "cloud", "--history", "--json"))["periods"]) == 24
    assert "--after" in run("changes", "--before", "2025", "--dir", demo_dir, code=2).stderr


def test_the_demo_shows_a_sense_emerging(run, demo_copy, young):
    assert f"{young} emerged" in run("demo", "--dir", demo_copy).stdout


def test_a_retired_id_tells_its_fate(run, demo_copy, young):
    forget([document.id for document in about("computing")], dir=demo_copy)
    rebuild(demo_copy)
    assert Model.open(demo_copy).fate("bass#1") is None
    fate = json.loads(run("senses", young, "--json", "--dir", demo_copy).stdout)
    assert (fate["sense"], fate["word"], fate["retired_in"]) == (young, "cloud", 2)
    assert "retired in model 2" in run("senses", young, "--dir", demo_copy).stdout


def test_a_paper_model_reads_the_store_too(demo_copy):
    rebuild(demo_copy, RebuildSettings(method="paper", min_count=1))
    corpus = Corpus.open(demo_copy)
    uses = corpus.uses("bass", limit=None).uses
    assert {use.sense for use in uses} <= {sense.sense for sense in corpus.model.senses("bass")}
    assert sum(period.uses for period in corpus.history("bass").periods) == len(uses) > 100
