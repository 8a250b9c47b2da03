from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from msgspec.structs import replace

from sensestream import (
    Document,
    Home,
    LearnSettings,
    Model,
    RebuildSettings,
    Sense,
    UnknownWordError,
    forget,
    learn,
    rebuild,
)
from sensestream.core.change.lineage import Lineage
from sensestream.core.change.trends import recent_since
from sensestream.core.methods.grounded import staleness
from sensestream.core.model.induced import WordSenses
from sensestream.core.model.ledger import Ledger
from sensestream.core.store.store import Store
from tests.sample import DOCUMENTS, UNDATED, about, not_about

SEPTEMBER = datetime(2026, 9, 1, tzinfo=UTC)
MUSIC, FISH = "She plays bass and guitar in the band.", "We caught a bass and a trout in the lake."
DAY = 86_400_000


def events(dir, word=None):
    with Ledger(Home(dir)) as ledger:
        return [(event.event, event.sense) for event in ledger.events(word=word).values()]


def sense_of(dir, text, word):
    return Model.open(dir).tag(text, word=word).senses[0]


def everything_said(dir):
    inventory = Model.open(dir).inventory
    rows = np.flatnonzero(inventory.sizes)
    return {inventory.name(row): inventory.senses(inventory.name(row)) for row in rows}


def test_an_archive_learnt_in_one_go_shows_what_emerged_and_says_it_once(demo_copy):
    new = sense_of(demo_copy, "We moved the files and servers to the cloud.", "cloud")
    with Ledger(Home(demo_copy)) as ledger:
        (event,) = ledger.events("emerged", word="cloud").values()
        assert not ledger.events("discovered", "faded") and not ledger.events(word="bass")
    assert event.sense == new and event.after.share > 2.5 * event.before.share
    assert event.examples and all(example.time >= event.since for example in event.examples)
    before = events(demo_copy, "cloud")
    rebuild(demo_copy, RebuildSettings(full=True))
    assert events(demo_copy, "cloud") == before


def test_a_streamed_sense_emerges_with_a_new_id_and_the_old_one_keeps_its_own(tmp_path):
    sky, servers = "A grey cloud brought rain and fog.", "We back up our files to the cloud."
    learn([d for d in DOCUMENTS if d.time < SEPTEMBER], dir=tmp_path)
    assert sense_of(tmp_path, sky, "cloud") == "cloud#1" and not events(tmp_path, "cloud")
    learn(DOCUMENTS, dir=tmp_path)
    assert [sense_of(tmp_path, text, "cloud") for text in (sky, servers)] == ["cloud#1", "cloud#2"]
    assert ("emerged", "cloud#2") in events(tmp_path, "cloud")


def test_a_sense_that_stops_has_faded(tmp_path):
    stop = datetime(2026, 3, 1, tzinfo=UTC)
    kept = [d for d in DOCUMENTS if d.meta["topic"] != "band" or d.time < stop]
    learn(kept, dir=tmp_path, rebuild=RebuildSettings(recent="300d"))
    assert events(tmp_path, "bass") == [("faded", sense_of(tmp_path, MUSIC, "bass"))]


def test_undated_news_is_discovered_and_an_id_is_never_given_again(tmp_path):
    learn(not_about("band"), dir=tmp_path)
    learn(about("band"), dir=tmp_path)
    assert [sense_of(tmp_path, text, "bass") for text in (FISH, MUSIC)] == ["bass#1", "bass#2"]
    assert events(tmp_path, "bass") == [("discovered", "bass#2")]
    forget([document.id for document in about("band")], dir=tmp_path)
    rebuild(tmp_path)
    with pytest.raises(UnknownWordError, match=r"bass#2 .* retired in model 3"):
        Model.open(tmp_path).inventory.senses("bass#2")
    learn(about("band"), dir=tmp_path, settings=LearnSettings(replace=True))
    assert [sense_of(tmp_path, text, "bass") for text in (FISH, MUSIC)] == ["bass#1", "bass#3"]


def test_trying_the_other_method_costs_no_id(demo_copy):
    before = {sense.sense for sense in Model.open(demo_copy).senses("bass")}
    rebuild(demo_copy, RebuildSettings(method="paper", min_count=1, keep_models=1))
    assert not before & {sense.sense for sense in Model.open(demo_copy).senses("bass")}
    rebuild(demo_copy, RebuildSettings(method="grounded"))
    assert {sense.sense for sense in Model.open(demo_copy).senses("bass")} == before


def test_no_new_text_changes_nothing_and_another_seed_keeps_the_ids(demo_copy):
    before, told = everything_said(demo_copy), events(demo_copy)
    ids = [sense_of(demo_copy, text, "bass") for text in (MUSIC, FISH)]
    rebuild(demo_copy)
    assert everything_said(demo_copy) == before and events(demo_copy) == told
    rebuild(demo_copy, RebuildSettings(seed=5))
    assert [sense_of(demo_copy, text, "bass") for text in (MUSIC, FISH)] == ids


def test_one_long_or_much_repeated_text_raises_nothing(demo_copy):
    late = datetime(2026, 12, 20, tzinfo=UTC)
    long = " ".join(d.text.replace("bank", "bass") for d in about("finance"))
    repeated = "The bass approved the mortgage, and the bass raised its interest rate."
    copies = [Document(repeated, f"copy-{n}", late + timedelta(hours=n)) for n in range(100)]
    learn([Document(long, "long", late), *copies], dir=demo_copy)
    assert not [event for event in events(demo_copy, "bass") if event[0] in ("emerged", "faded")]


def test_undated_background_takes_no_part_in_history(tmp_path):
    learn([*about("fishing"), *not_about("fishing", among=DOCUMENTS)], dir=tmp_path)
    assert len(Model.open(tmp_path).senses("bass")) == 2 and not events(tmp_path, "bass")


def test_a_backlog_sent_within_an_hour_is_no_history(tmp_path):
    sent = [replace(d, time=SEPTEMBER + timedelta(seconds=n)) for n, d in enumerate(DOCUMENTS)]
    learn(sent, dir=tmp_path)
    assert not events(tmp_path)


@pytest.mark.parametrize("window", [None, timedelta(days=30)])
def test_one_wrong_date_moves_the_recent_period_by_a_document_at_most(window):
    times = np.arange(300) * DAY
    for wrong in (-(10**13), 10**13):
        moved = recent_since(np.sort(np.append(times, wrong)), window)
        assert abs(moved - recent_since(times, window)) <= DAY


def test_an_incremental_rebuild_redoes_only_what_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(staleness, "_SMALL", 0)
    late = [d for d in about("computing") if "cloud" in d.text.lower()]
    learn([d for d in UNDATED if d not in late], dir=tmp_path)
    first, before = Model.open(tmp_path).inventory, everything_said(tmp_path)
    learn(late, dir=tmp_path)
    second, after = Model.open(tmp_path).inventory, everything_said(tmp_path)
    assert (second.arrays["space.lemmas"] == first.arrays["space.lemmas"]).all()
    assert after["bass"] == before["bass"] and after["cloud"] != before["cloud"]
    assert len(after["cloud"]) > len(before["cloud"])
    quoted = before["bass"][0].examples[0].document
    forget([quoted], dir=tmp_path)
    rebuild(tmp_path)
    senses = [sense for word in everything_said(tmp_path).values() for sense in word]
    assert quoted not in {example.document for sense in senses for example in sense.examples}


def test_keep_ages_documents_out_by_their_time_and_spares_the_undated(tmp_path):
    now = datetime.now(UTC)
    dated = [Document("A cat sat.", str(days), now - timedelta(days=days)) for days in (1, 40)]
    learn([*dated, Document("A dog sat.", "undated")], dir=tmp_path)
    rebuild(tmp_path, RebuildSettings(keep="30d"))
    with Store.open(tmp_path).read() as snapshot:
        assert [snapshot.holds(id) for id in ("1", "40", "undated")] == [True, False, True]


def follow(overlap, dir):
    """The new ids, and the events, when old senses share so many uses with new ones."""
    old_count, new_count = np.shape(overlap)
    old = [Sense(f"w#{n + 1}", "w", "", 0.5, [], [], []) for n in range(old_count)]
    new = WordSenses(
        [Sense("", "w", "", 0.5, [], [], []) for _ in range(new_count)], np.array(overlap)
    )
    with Ledger(Home(dir)) as ledger:
        ledger.set_counter("floor", 4)
        lineage = Lineage(ledger, None)
    lineage.name("w", old, new)
    told = [(event.event, event.sense, event.into) for event in lineage.events]
    return [sense.sense for sense in new.senses], told, sorted(lineage.retired)


def test_ids_follow_the_uses_through_swaps_splits_and_merges(tmp_path):
    assert follow([[2, 90], [80, 1]], tmp_path) == (["w#2", "w#1"], [], [])
    assert follow([[60, 40]], tmp_path) == (["w#1", "w#5"], [("split", "w#1", ["w#1", "w#5"])], [])
    assert follow([[70], [30]], tmp_path) == (["w#1"], [("merged", "w#2", ["w#1"])], ["w#2"])
