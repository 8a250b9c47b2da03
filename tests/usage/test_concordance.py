import csv
import io
import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from sensestream import Document, UnknownWordError, forget, learn
from sensestream.core.errors import UsageError
from sensestream.core.export.sheets import uses_csv
from sensestream.core.reading.documents import read_contexts
from sensestream.corpus import Corpus
from tests.sample import DOCUMENTS


def written(use):
    return use.text[slice(*use.span)]


def every(corpus, word, **options):
    return corpus.uses(word, limit=None, **options).uses


def test_the_uses_are_the_mentions_that_tagging_finds(corpus):
    tagged = Counter(
        (annotation.id, mention.sense, mention.confidence)
        for annotation in (own for _, own in corpus.tag_stored())
        for mention in annotation.mentions
        if mention.word == "cloud"
    )
    uses = every(corpus, "cloud")
    assert len(uses) > 100
    assert Counter(use.document for use in uses) == Counter(id for id, _, _ in tagged.elements())
    assert Counter(use.sense for use in uses) == Counter(sense for _, sense, _ in tagged.elements())
    assert {written(use).lower() for use in uses} == {"cloud", "clouds"}


@pytest.mark.parametrize("word", ["bass", "bass#2"])
@pytest.mark.parametrize("sort", ["newest", "oldest", "doubt", "sense", "left"])
def test_pages_add_up_to_the_whole(corpus, word, sort):
    whole = every(corpus, word, sort=sort)
    pages = [corpus.uses(word, sort=sort, limit=25, offset=at) for at in range(0, len(whole), 25)]
    assert [use for page in pages for use in page.uses] == whole
    assert [page.more for page in pages] == [True] * (len(pages) - 1) + [False]
    assert pages[-1].total == len(whole)
    assert pages[0].total == (None if "#" in word else len(whole))


def test_each_order_is_what_it_says(corpus):
    def values(sort, key):
        return [key(use) for use in every(corpus, "bank", sort=sort)]

    def next_word(use):
        return re.match(r" [a-z]{2,}(?= )|", use.text[use.span[1] :])[0]

    for sort, key, falling in [
        ("newest", lambda use: use.time, True),
        ("oldest", lambda use: use.time, False),
        ("confidence", lambda use: use.confidence, True),
        ("doubt", lambda use: use.confidence, False),
        ("right", next_word, False),
    ]:
        found = list(filter(None, values(sort, key)))
        assert len(set(found)) > 10
        assert found == sorted(found, reverse=falling)


def test_a_sense_gives_only_its_own_uses(corpus):
    assert every(corpus, "Bass#2") == [u for u in every(corpus, "bass") if u.sense == "bass#2"]


def test_since_and_until_include_their_whole_months(corpus):
    expected = [u for u in every(corpus, "bass") if f"{u.time:%Y-%m}" in ("2025-11", "2025-12")]
    assert expected
    assert every(corpus, "bass", since="2025-11", until="2025") == expected


@pytest.mark.parametrize("word", ["bass", "bass#2"])
def test_a_sample_is_seeded_and_can_draw_any_use(corpus, word):
    whole = every(corpus, word)
    samples = [every(corpus, word, sample=30, seed=seed) for seed in range(40)]
    assert samples[0] == every(corpus, word, sample=30) != samples[1]
    assert {len(set(map(repr, sample))) for sample in samples} == {30}
    assert {repr(use) for sample in samples for use in sample} == set(map(repr, whole))
    assert every(corpus, word, sample=10_000) == whole


def test_rare_words_other_classes_and_phrases_have_uses(corpus):
    for typed, word in [
        ("trout", "trout"),
        ("catch.v", "catch.v"),
        ("Credit  Card", "credit card"),
    ]:
        uses = every(corpus, typed)
        assert {use.word for use in uses} == {word}
    assert {written(use).lower().rstrip("s") for use in uses} == {"credit card"}
    assert {(use.sense, use.confidence) for use in uses} == {(None, None)}
    assert corpus.uses("heavy").word == "heavy.a"


@pytest.mark.parametrize("word", ["zyzzyva", "purple bass", "bass#9", ""])
def test_what_the_store_lacks_is_an_error(corpus, word):
    with pytest.raises(UnknownWordError):
        corpus.uses(word)


@pytest.mark.parametrize("options", [{"sort": "x"}, {"offset": -1}, {"sample": 0}, {"since": "x"}])
def test_a_wrong_option_is_refused(corpus, options):
    with pytest.raises(UsageError):
        corpus.uses("bass", **options)


def test_threads_get_the_same_answers(corpus):
    words = ["bass", "bank#1", "cloud", "trout"] * 8
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(corpus.uses, words)) == list(map(corpus.uses, words))


def test_an_open_corpus_follows_the_store(demo_copy):
    corpus = Corpus.open(demo_copy)
    newest = corpus.uses("bass").uses[0].document
    late = Document("🎸🎸 He plays bass.", "late", datetime(2030, 1, 1, tzinfo=UTC))
    learn([late, Document("We caught a bass.", "undated")], dir=demo_copy, rebuild=False)
    forget([newest], dir=demo_copy)
    uses = every(corpus, "bass")
    assert (uses[0].document, written(uses[0]), uses[-1].document) == ("late", "bass", "undated")
    assert newest not in {use.document for use in uses}
    assert "undated" not in {use.document for use in every(corpus, "bass", until="2040")}


def test_a_history_follows_late_documents_as_a_fresh_one_would(demo_copy):
    corpus = Corpus.open(demo_copy)
    before = corpus.history("bass")
    times = datetime(2025, 7, 4, tzinfo=UTC), None, datetime(2025, 2, 4, tzinfo=UTC)
    late = [Document("He plays bass.", f"late{n}", time) for n, time in enumerate(times)]
    learn(late, dir=demo_copy, rebuild=False)
    assert corpus.history("bass") == Corpus.open(demo_copy).history("bass") != before


def test_csv_holds_no_formula_and_reads_back_with_its_spans(demo_copy, tmp_path):
    starts = ["=1+1 ", "-", "+", "@", "'=1 ", '"; =2; ', "🎸\x1b[31m "]
    texts = [f"{start}She plays the\nbass." for start in starts]
    learn([Document(t, f"=id{i}") for i, t in enumerate(texts)], dir=demo_copy, rebuild=False)
    uses = every(Corpus.open(demo_copy), "bass")[-len(texts) :]
    for use, text in zip(uses, texts, strict=True):  # whichever way the parser cut the sentences
        use.text, use.span = text, (len(text) - 5, len(text) - 1)
    (file := tmp_path / "uses.csv").write_text("".join(uses_csv(uses)), encoding="utf-8")
    cells = [cell for row in csv.reader(io.StringIO(file.read_text("utf-8"))) for cell in row]
    assert not [cell for cell in cells if re.match(r"\s*[-=+@]|.*\x1b", cell)]
    read = list(read_contexts([file]))
    assert [item.value.text[slice(*item.value.span)] for item in read] == ["bass"] * len(texts)
    assert [item.record["sense"] for item in read] == [use.sense for use in uses]


def test_the_command_lines_the_word_up_and_prints_json(run, demo_dir, corpus):
    shown = run("uses", "bass", "--dir", demo_dir, "--sort", "left")
    uses = corpus.uses("bass", sort="left", limit=25).uses
    lines = shown.stdout.splitlines()
    assert set.intersection(*({m.start() for m in re.finditer("(?i)bass(?!#)", s)} for s in lines))
    assert [line.split()[-3] for line in lines] == [use.sense for use in uses]
    assert f"1 to 25 of {len(every(corpus, 'bass'))}" in shown.stderr
    rows = run("uses", "trout", "--dir", demo_dir, "--json").stdout.splitlines()
    texts = {document.id: document.text for document in DOCUMENTS}
    assert rows
    assert all(row["text"] in texts[row["document"]] for row in map(json.loads, rows))
