"""Text counts the same however it is cut into documents, and however often it is repeated."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest

from sensestream import Corpus, Document, Home, Model, learn
from sensestream.core.evaluate.measures import adjusted_rand_index
from sensestream.core.pipeline.status import status_of
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.store.batches import Batch
from sensestream.core.store.versions import Stamp, make_versions
from sensestream.core.text.passages import Passages
from tests.sample import DOCUMENTS, about, not_about


def test_one_file_gives_the_senses_that_its_parts_give(demo_dir, tmp_path):
    by_topic = sorted(DOCUMENTS, key=lambda document: document.meta["topic"])
    (tmp_path / "all.txt").write_text("\n".join(d.text for d in by_topic), encoding="utf-8")
    learn(tmp_path / "all.txt", dir=tmp_path)
    models = Model.open(tmp_path), Model.open(demo_dir)
    assert models[0].inventory.notice.words >= 0.9 * models[1].inventory.notice.words
    for word in ("bass", "bank", "plant", "mouse"):
        tags = [
            [m.sense for _, a in Corpus(demo_dir, own).tag_stored(word=word) for m in a.mentions]
            for own in models
        ]
        assert adjusted_rand_index(*tags) > 0.75, word
        assert len(models[0].senses(word)[0].examples) == 3


def test_one_long_text_raises_no_alert_though_it_has_a_new_sense(tmp_path):
    manual = "\n".join(document.text for document in about("computing"))
    late = Document(manual, "manual", datetime(2026, 12, 30, tzinfo=UTC))
    learn([*not_about("computing", among=DOCUMENTS), late], dir=tmp_path)
    corpus = Corpus.open(tmp_path)
    assert len(corpus.model.senses("mouse")) == 2
    assert [e.sense for e in corpus.changes(word="mouse") if e.event == "emerged"] == []


def test_segments_end_with_sentences_and_hold_every_token_once(parser):
    texts = ["", "A cat sat. " * 50, "A dog ran.", "", "word " * 90]
    whole = Passages.unpack(parser.parse(texts))
    cut, owners = whole.in_segments(40, 0)
    assert np.isin(cut.document_bounds, whole.sentence_bounds).all()
    assert (owners[cut.documents] == whole.documents).all()
    assert np.diff(cut.document_bounds)[owners == 1].tolist() == [40] * 5


@pytest.mark.parametrize(("store_tokens", "segments"), [(2000, 200), (90_000, 5), (10**6, 1)])
def test_a_document_is_cut_only_if_it_is_much_of_the_store(parser, store_tokens, segments):
    text = "The cat sat on a mat again all day. " * 200
    (version,) = make_versions([Document(text)], [Stamp.now()], parser.parse([text]))
    assert len(Batch({1: version}).in_segments(store_tokens).records) == segments


def test_reposts_of_one_advert_count_once(demo_dir, demo_copy):
    advert = "RT @fan{0}: Win {0} free tickets from your bank this month https://a.org/{0}"
    learn([Document(advert.format(n), f"post {n}") for n in range(100)], dir=demo_copy)
    before, after = (Model.open(dir).senses("bank") for dir in (demo_dir, demo_copy))
    assert {s.sense: s.share for s in after} == pytest.approx(
        {s.sense: s.share for s in before}, abs=0.05
    )


WRAPPED = (
    "The old mill stood on the bank of a slow river, and\nits wheel had not turned for many years, "
    "although\nthe owner still oiled it.\n\nYes.\n\nA new plant makes the flour now, and it "
    "stands on\nthe far side of the town.\n"
)
UNITS = "file", "paragraph", "line"


@pytest.mark.parametrize("first", UNITS)
def test_a_file_that_is_learnt_again_in_another_unit_counts_once(tmp_path, first):
    (file := tmp_path / "mill.txt").write_text(WRAPPED)

    def counted(dir, *units):
        for unit in units:
            learn(file, dir=tmp_path / dir, reading=ReadSettings(unit=unit), rebuild=False)
        return status_of(Home(tmp_path / dir))

    for then in UNITS:
        assert counted(f"both {then}", first, then) == counted(then, then)


def test_lines_that_have_left_a_file_stay_when_its_unit_changes(tmp_path):
    for text, unit in (("A cat sat.\nA dog ran.\n", "line"), ("A dog ran.\nA hen hid.\n", "file")):
        (tmp_path / "log.txt").write_text(text)
        learn(tmp_path / "log.txt", dir=tmp_path, reading=ReadSettings(unit=unit), rebuild=False)
    assert status_of(Home(tmp_path)).tokens == 12


@pytest.mark.parametrize("files", [[(2024, 2025, 2026)], [(2026, 2024, 2025)], [(2024,), (2026,)]])
def test_a_text_that_comes_with_several_dates_keeps_the_first(tmp_path, files):
    paths = [tmp_path / f"{number}.jsonl" for number in range(len(files))]
    for path, years in zip(paths, files, strict=True):
        path.write_text("".join(json.dumps({"text": "Shut.", "year": y}) + "\n" for y in years))
    for again in (False, True):
        for path in paths:
            learnt = learn(path, dir=tmp_path)
            assert not (again and learnt.model)
        assert [d.time.year for d, _ in Corpus.open(tmp_path).tag_stored()] == [2024]
