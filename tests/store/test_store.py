import tempfile
from collections import Counter

import lmdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensestream import Document
from sensestream.core.errors import StoreError
from sensestream.core.store import tally
from sensestream.core.store.blocks import Block, merge
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp, Version, make_versions
from sensestream.core.text import features
from sensestream.core.text.passages import Passages, word_ids
from sensestream.core.text.words import NOUN
from tests.sample import TEXTS
from tests.stores import recount_digest

PIPELINE = "en_core_web_sm-3.8.0"


@pytest.fixture(scope="module")
def version(parser):
    texts = ["", *TEXTS[:40]]
    parses = parser.parse(texts)

    def version(id, text, time):
        stamp = Stamp(time, -1, 0)
        if text is None:
            return Version(id, stamp)
        return make_versions([Document(texts[text], id)], [stamp], [parses[text]])[0]

    return version


@pytest.fixture
def store(tmp_path):
    return Store.open(tmp_path, create=True)


def apply(store, *versions):
    with store.write() as writer:
        return writer.apply(versions, pipeline=PIPELINE)


def contents(store):
    """Everything but document numbers, which follow arrival."""
    with store.read() as snapshot:
        ids, texts = {}, {}
        for batch in snapshot.batches():
            ids |= dict(zip(batch.numbers.tolist(), (v.id for v in batch.versions), strict=True))
            texts |= {v.id: v.text for v in batch.versions}
        tables = {
            table: merge(list(snapshot.tally(table).unmerged()))
            for table in ("dependencies", "trigrams", "postings")
        }
        rows = {
            t: set(zip(*(c.tolist() for c in block), strict=True)) for t, block in tables.items()
        }
        rows["postings"] = {(word, ids[number], n) for word, number, n in rows["postings"]}
        totals = snapshot.totals
        return texts, rows, totals.documents, totals.tokens, totals.digest


CHANGES = st.lists(st.tuples(st.sampled_from("abcd"), st.none() | st.integers(0, 5)), max_size=12)


@given(CHANGES, st.randoms(use_true_random=False))
def test_any_order_of_changes_gives_the_store_of_the_survivors(version, changes, random):
    versions = [version(id, text, time) for time, (id, text) in enumerate(changes)]
    survivors = [version(id, text, 0) for id, text in dict(changes).items() if text is not None]
    deliveries = versions + random.sample(versions, len(versions) // 2)
    random.shuffle(deliveries)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        messy, clean = Store.open(one, create=True), Store.open(other, create=True)
        while deliveries:
            size = random.randint(1, 5)
            apply(messy, *deliveries[:size])
            del deliveries[:size]
        apply(clean, *survivors)
        assert contents(messy) == contents(clean)


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1, 2**24, 2**63]), st.integers(0, 4), st.integers(-2, 2))
    )
)
def test_merging_blocks_sums_as_a_counter_does(entries):
    expected = Counter()
    for key, item, count in entries:
        expected[key, item] += count
    keys, items, counts = zip(*entries, strict=True) if entries else ((), (), ())
    merged = merge([Block(np.array(keys, "u8"), np.array(items, "u8"), np.array(counts, "i4"))])
    found = list(zip(*(column.tolist() for column in merged), strict=True))
    assert sorted(found) == sorted((*pair, count) for pair, count in expected.items() if count)
    assert merged.keys.tolist() == sorted(merged.keys.tolist())


def test_counts_are_those_of_the_parses_through_spills_and_merges(
    store, version, parser, monkeypatch
):
    monkeypatch.setattr(tally, "INBOX_ENTRIES", 100)
    for index in range(40):
        apply(store, version(str(index), index + 1, 1))
    apply(store, *(version(str(index), None, 2) for index in range(20, 40)))
    passages = Passages.unpack(parser.parse(TEXTS[:20]))
    found = features.dependency_features(passages)
    expected = Counter(zip(found.ids.tolist(), passages.words[found.tokens].tolist(), strict=True))
    assert contents(store)[1]["dependencies"] == {(*pair, n) for pair, n in expected.items()}
    with store.snapshot() as snapshot:
        assert recount_digest(snapshot) == snapshot.totals.digest != "0" * 32


def test_blocks_merge_only_when_no_snapshot_is_open(store, version, monkeypatch):
    monkeypatch.setattr(tally, "INBOX_ENTRIES", 1)

    def blocks_after(time):
        for step in range(6):
            apply(store, version(f"{time}-{step}", 1, time))
        with store.read() as view:
            return view.txn.stat(store.tables.trigrams)["entries"]

    with store.snapshot() as snapshot:
        piled = blocks_after(1)
        assert snapshot.totals.documents == 0 and not list(snapshot.batches())
    assert blocks_after(2) < piled


def test_redelivered_document_is_counted_once(store, version):
    assert apply(store, version("a", 1, 1)).added == 1
    before = store.totals()
    again = apply(store, version("a", 1, 1), version("a", 1, 2))
    assert (again.stale, again.unchanged) == (0, 2)
    assert apply(store, version("a", 2, 1)).stale == 1
    assert store.totals() == before


def test_failed_transaction_leaves_neither_counts_nor_state(store, version):
    with pytest.raises(KeyError), store.write() as writer:
        writer.apply([version("a", 1, 1)])
        writer.put_state("offsets", b"1")
        raise KeyError
    assert store.totals().documents == 0 and store.state("offsets") is None


def test_erasing_beats_a_stamp_from_the_future(store, version):
    apply(store, version("a", 1, 2**50))
    with store.write() as writer:
        assert writer.erase(["a"]).erased == 1
    assert apply(store, version("a", 1, 2**50)).stale == 1


def test_expiry_stops_a_redelivery_but_not_a_later_version(store, version):
    apply(store, version("a", 1, 5))
    with store.write() as writer:
        assert writer.expire([1]).erased == 1
    assert apply(store, version("a", 1, 5)).unchanged == 1 and not store.totals().documents
    assert apply(store, version("a", 2, 6)).added == 1


def test_parts_become_whole_in_any_order_and_only_once(store, version):
    stamp = Stamp(5, 0, 0)
    with store.write() as writer:
        assert writer.stage("a", Stamp(4, 0, 0), 0, 2, b"older") is None
        assert [writer.stage("a", stamp, i, 3, b"%d" % i) for i in (2, 0, 2, 1)] == [None] * 3 + [
            b"012"
        ]
        writer.apply([version("a", 1, 6)])
        assert writer.stage("a", stamp, 0, 1, b"late") is None
        assert writer.txn.stat(store.tables.parts)["entries"] == 0


def test_a_words_documents_are_found_by_its_postings(store, version):
    apply(store, *(version(str(index), index + 1, 1) for index in range(40)))
    with store.read() as snapshot:
        found = [
            snapshot.document(n).text for n in snapshot.postings(word_ids(["guitar"], NOUN))[0]
        ]
    assert found and found == [
        text
        for text in TEXTS[:40]
        if "guitar " in text or "guitar," in text or "guitar." in text or "guitars" in text
    ]


def test_new_features_recount_without_parsing(store, version, monkeypatch):
    apply(store, version("a", 1, 1), version("b", 2, 1))
    before = contents(store)
    monkeypatch.setattr(features, "VERSION", features.VERSION + 1)
    apply(store)
    assert store.totals().features == features.VERSION and contents(store) == before


def test_documents_with_no_id_are_told_apart_and_wild_times_are_readable(store, parser):
    documents = [Document(text, None) for text in TEXTS[:2]]
    stamps = [Stamp(1_700_000_000_000_000, 0, offset) for offset in range(2)]  # microseconds
    versions = make_versions(documents, stamps, parser.parse(TEXTS[:2]))
    assert apply(store, *versions).added == 2 and versions[0].time.year == 9999


def test_another_pipeline_is_refused(store, version):
    apply(store, version("a", 1, 1))
    with (
        pytest.raises(StoreError, match=f"made with the pipeline {PIPELINE}"),
        store.write() as writer,
    ):
        writer.apply([version("b", 2, 1)], pipeline="de_core_news_sm-3.8.0")


def test_unknown_format_is_refused_by_name(tmp_path):
    with lmdb.open(str(tmp_path / "store"), max_dbs=1) as env, env.begin(write=True) as txn:
        txn.put(b"format", b"99", db=env.open_db(b"state", txn))
    with pytest.raises(StoreError, match="has format 99"):
        Store.open(tmp_path)
