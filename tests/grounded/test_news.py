import csv
import io
import json
import random
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from sensestream import Corpus, Document, Model, RebuildSettings, learn, name_senses, rebuild, teach
from sensestream.core.change.dated import DatedUses
from sensestream.core.change.scanning import find_fall, find_rises, period_cuts
from sensestream.core.errors import InputError
from sensestream.core.methods.grounded import staleness
from sensestream.core.model.induced import Periods
from sensestream.core.store.batches import DOCUMENT
from tests.sample import DOCUMENTS, about

SUMMER, AUTUMN = datetime(2025, 7, 1, tzinfo=UTC), datetime(2026, 10, 1, tzinfo=UTC)
WORDS = sorted(
    {word for d in about("industry") for word in d.text.lower().split() if word.isalpha()}
)


def on(thing, start, days, count=40, *, times=2, source=None):
    """Short texts that each speak of a thing so many times."""
    rng = random.Random(thing)

    def text():
        verbs = rng.sample(["saw", "fixed", "sold", "moved"], times)
        return " ".join(
            f"We {verb} the {thing} for {' '.join(rng.sample(WORDS, 6))}." for verb in verbs
        )

    step = timedelta(days=days / count)
    meta = [{"source": source(n)} if source else {} for n in range(count)]
    return [
        Document(text(), f"{thing}{start.year}-{n}", start + n * step, meta[n])
        for n in range(count)
    ]


def news(dir, word, **wanted):
    return Corpus.open(dir).changes(word=word, kind=["appeared", "surged"], **wanted)


def test_a_rise_is_dated_by_its_start_and_an_earlier_plateau_is_a_rise_of_its_own():
    totals = np.full(30, 1000)
    (ramp,) = find_rises(np.array([1] * 24 + [20, 25, 90, 120, 130, 140]), totals)
    assert (ramp.began, ramp.end) == (24, 30)
    rises = find_rises(np.array([1] * 8 + [20] * 19 + [200] * 3), totals)
    assert [rise.began for rise in rises] == [27, 8]
    assert find_fall(np.array([40] * 20 + [2] * 10), totals).began == 20


def test_years_of_stragglers_do_not_date_a_rise():
    counts = np.array([0] * 12 + [2, 3, 2, 4, 3, 5] + [30, 40, 200, 220, 240, 260, 250, 270])
    assert find_rises(counts, np.full(len(counts), 1000))[0].began == 18


def movements(old, new, text=(5000, 1000)):
    """Of a word's second sense. Each side is that sense's documents, and all the word's."""
    labels = np.concatenate([np.arange(of) < count for count, of in (old, new)]).astype(int)
    records = np.zeros(len(labels), DOCUMENT)
    records["number"], records["time"] = np.arange(len(labels)), np.repeat([1, 2], [old[1], new[1]])
    sizes, every = np.array([old[1], new[1]]), np.ones(len(labels), bool)
    uses = DatedUses(Periods(np.array([2]), 2, 3, False, sizes), records, every)
    changes = uses.sense_changes(labels, every, sizes, np.array(text))
    return [change.kind for change in changes if change.sense == 1]


def test_a_small_young_sense_emerges_but_a_handful_of_documents_show_nothing():
    assert movements((5, 300), (9, 60)) == ["emerged"]
    assert movements((20, 300), (9, 60)) == []
    assert movements((5, 300), (9, 60), text=(5000, 5000)) == []  # the word's other uses fell
    assert movements((36, 37), (1, 5)) == []
    assert movements((0, 5), (30, 30)) == []


def test_chance_makes_next_to_no_rise():
    rng = np.random.default_rng(0)
    totals = rng.integers(50, 500, 60)
    found = [
        find_rises(rng.binomial(totals, rng.choice([0.002, 0.02, 0.2])), totals)
        for _ in range(3000)
    ]
    assert sum(map(len, found)) <= 1


@given(st.lists(st.integers(0, 10**13), min_size=16, max_size=400))
def test_every_period_has_a_document(times):
    times = np.sort(times)
    cuts = period_cuts(times, int(times[-3]))
    assert np.bincount(np.searchsorted(cuts, times, "right"), minlength=len(cuts) + 1).all()


def test_an_archive_tells_when_each_word_came_and_ranks_boilerplate_last(tmp_path):
    old, new = on("turbine", SUMMER, 60), on("drone", AUTUMN, 60)
    learn([*DOCUMENTS, *old, *new, *on("footer", AUTUMN, 60, times=1)], dir=tmp_path)
    for word, documents in (("turbine", old), ("drone", new)):
        (event,) = news(tmp_path, word)
        assert event.event == "appeared" and event.before.documents < 5
        assert timedelta(0) <= event.began - documents[0].time < timedelta(days=10)
        assert event.examples[0].time - event.began < timedelta(days=10)
    assert news(tmp_path, "footer")[0].score < news(tmp_path, "drone")[0].score / 5
    assert news(tmp_path, "turbine", began="2025") and not news(tmp_path, "drone", began="2025")
    rebuild(tmp_path, RebuildSettings(full=True))
    assert len(news(tmp_path, "drone")) == 1


def test_a_rise_that_goes_on_is_told_once_and_its_figures_follow_it(demo_copy):
    learn(on("drone", datetime(2027, 1, 1, tzinfo=UTC), 10, 25), dir=demo_copy)
    (first,) = news(demo_copy, "drone")
    learn(on("drone", datetime(2028, 1, 1, tzinfo=UTC), 10, 100), dir=demo_copy)
    (grown,) = news(demo_copy, "drone")
    assert grown.score > 2 * first.score and grown.after.documents > 3 * first.after.documents
    assert (grown.model, grown.time, grown.began) == (first.model, first.time, first.began)


def test_a_new_phrase_does_not_wait_for_a_full_rebuild(demo_copy, monkeypatch):
    monkeypatch.setattr(staleness, "_SMALL", 0)
    space = Model.open(demo_copy).inventory.arrays["space.lemmas"]
    learn(on("solar drone", datetime(2027, 1, 1, tzinfo=UTC), 10), dir=demo_copy)
    assert np.array_equal(Model.open(demo_copy).inventory.arrays["space.lemmas"], space)
    assert [event.event for event in news(demo_copy, "solar drone")] == ["appeared"]
    assert {e.word for e in Corpus.open(demo_copy).changes(watch=["drones"])} == {
        "drone",
        "solar drone",
    }


def test_reposts_and_a_single_source_prove_nothing(tmp_path):
    headline = "rare virus outbreak closes schools across northern towns."
    reposts = [
        Document(
            f"{WORDS[n]} {WORDS[-n]}: {headline}",
            f"r{n}",
            AUTUMN + timedelta(hours=n),
            {"source": n},
        )
        for n in range(60)
    ]
    varied = [replace(d, meta={"source": f"paper {n % 5}"}) for n, d in enumerate(DOCUMENTS)]
    one, many = (
        on("turbine", AUTUMN, 60, source=lambda n: "paper 1"),
        on("drone", AUTUMN, 60, source=str),
    )
    learn([*varied, *reposts, *one, *many], dir=tmp_path)
    assert Model.open(tmp_path).senses("outbreak") and news(tmp_path, "drone")
    assert not news(tmp_path, "outbreak") and not news(tmp_path, "turbine")


def test_taught_and_renamed_senses_have_events(demo_copy):
    (event,) = Corpus.open(demo_copy).changes(word="cloud", kind="emerged")
    name_senses({event.sense: "computing"}, dir=demo_copy)
    assert event in Corpus.open(demo_copy).changes(word="cloud#computing")
    teach(
        {"cloud": {"sky": {"collocates": ["rain"]}, "it": {"collocates": ["server"]}}},
        dir=demo_copy,
    )
    for _ in range(2):
        rebuild(demo_copy)
    (taught,) = Corpus.open(demo_copy).changes(word="cloud#it")
    assert (taught.event, taught.began.date()) == ("emerged", event.began.date())
    assert not Corpus.open(demo_copy).changes(word="cloud#sky")


def test_the_command_shows_the_strongest_news_and_json_has_all(tmp_path, run):
    with (tmp_path / "all.jsonl").open("w") as file:
        for d in [*DOCUMENTS, *on("drone", AUTUMN, 60)]:
            print(json.dumps({"text": d.text, "id": d.id, "time": d.time.isoformat()}), file=file)
    said = run("learn", "all.jsonl").stdout
    assert "drone" in said.partition("The strongest news")[2]
    events = [json.loads(line) for line in run("changes", "--json").stdout.splitlines()]
    scores = sorted((event["score"] for event in events), reverse=True)
    top = [
        json.loads(line)["score"]
        for line in run("changes", "--json", "--top", "2").stdout.splitlines()
    ]
    assert top == scores[:2] and len(scores) > 2
    (tmp_path / "watch.txt").write_text("clouds\n")
    watched = run("changes", "--watch", "watch.txt", "--kind", "emerged").stdout
    assert "cloud#2" in watched and "drone" not in watched
    assert "choose among" in run("changes", "--kind", "novel", code=2).stderr


def test_two_values_of_a_field_compare_as_time_ranges_do(demo_dir):
    corpus = Corpus.open(demo_dir)
    (found, *_) = corpus.compare("Fishing", "band", field="topic", word="bass")
    assert found.p < 1e-9 and abs(found.after.share - found.before.share) > 0.9
    with pytest.raises(
        InputError, match=r'No document has "opera" in topic\. Its values: "computing"'
    ):
        corpus.compare("band", "opera", field="topic")


def test_histories_and_tags_come_as_csv_and_as_a_chart(demo_dir, run):
    def rows(*arguments, **options):
        return list(
            csv.DictReader(io.StringIO(run(*arguments, "--dir", demo_dir, **options).stdout))
        )

    table, history = (
        rows("export", "history", "cloud", "bass", "--period", "year"),
        Corpus.open(demo_dir).history("bass", "year"),
    )
    assert [int(row["count"]) for row in table if row["word"] == "bass"] == [
        count.count for period in history.periods for count in period.senses
    ]
    chart = run("export", "history", "cloud", "bass", "--format", "svg", "--dir", demo_dir).stdout
    assert len(ElementTree.fromstring(chart).findall(".//{*}polyline")) == 4
    first, second = rows(
        "tag", "--input", "-", "--csv", "--word", "bass", input="=1+1 bass\nHello.\n"
    )
    assert (first["left"], first["written"], first["word"]) == ("'=1+1 ", "bass", "bass")
    assert second["reason"] == "no known word"
