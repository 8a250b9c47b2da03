import csv
import io
import json
import re
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest

from sensestream import Annotation, Document, Mention, Model, Sense, learn
from sensestream.core.export import inventories
from sensestream.core.export.counts import write_counts
from sensestream.core.export.ego import draw_ego_network
from sensestream.core.export.graphs import to_graphml, to_svg
from sensestream.core.export.inline import inline
from sensestream.core.export.layout import HEIGHT, WIDTH
from sensestream.core.progress import SILENT
from sensestream.core.store.store import Store
from sensestream.core.thesaurus.counts import read_counts

MARKUP = '</text><script>alert("x")</script>&\x1b'


@pytest.fixture(scope="module")
def model(demo_dir):
    return Model.open(demo_dir)


def rows(lines):
    return [line.split("\t") for line in "".join(lines).splitlines()]


@pytest.mark.parametrize("kind", ["dependencies", "trigrams"])
def test_counts_are_the_stores_and_read_back_as_josimtexts(demo_dir, tmp_path, kind):
    with Store.open(demo_dir).read() as snapshot:
        write_counts(snapshot, kind, tmp_path, SILENT)
        stored = [n for block in snapshot.tally(kind).shards() for n in block.counts.tolist()]
    counts = read_counts(tmp_path, min_count=1)
    assert sorted(counts.counts.tolist()) == sorted(stored)
    assert counts.word_totals.sum() == counts.feature_totals.sum() == sum(stored)
    known = "bass\tdobj(play,@)\t" if kind == "dependencies" else "catch.v\twe_@_"
    assert known in (tmp_path / "WF.tsv").read_text("utf-8")


def test_every_sense_is_in_every_format(model):
    senses = list(inventories.all_senses(model.inventory))
    assert len({sense.sense for sense in senses}) == model.inventory.notice.senses
    lines = inventories.josimtext_senses(senses), inventories.twsi_senses(senses)
    for sense, josimtext, twsi in zip(senses, *map(rows, lines), strict=True):
        assert "#".join(josimtext[:2]) == "#".join(twsi[:2]) == sense.sense
        related = [(word, float(n)) for word, n in re.findall(r"(\S.*?):([\d.]+)", josimtext[2])]
        assert related == [(own.word, own.score) for own in sense.related]
        assert re.findall(r"([^,]+):\d+(?:,|$)", twsi[2]) == [word for word, _ in related]


def test_a_word_leads_its_own_thesaurus_entry(model):
    entry = rows(inventories.josimtext_thesaurus(model.inventory, [model.inventory.row("bass")]))
    assert entry[0] == ["bass", "bass", "1.00000"]
    similar = [(own.word, own.score) for own in model.similar("bass", top=999)]
    assert [(word, float(score)) for _, word, score in entry[1:]] == similar


def test_an_ego_network_colours_related_words_and_keeps_nodes_apart(model):
    network = draw_ego_network(model.inventory, "bass")
    senses = {node.word: node.sense for node in network.nodes}
    for sense in model.senses("bass"):
        assert {senses[related.word] for related in sense.related} == {sense.sense}
    assert "bass" not in senses
    assert network.edges
    assert all(0 < node.x < 1 and 0 < node.y < 1 for node in network.nodes)
    for a, b in combinations(network.nodes, 2):
        assert abs(a.x - b.x) * WIDTH > 30 or abs(a.y - b.y) * HEIGHT > 25
    assert len(draw_ego_network(model.inventory, "bass", size=1).nodes) == 1


@pytest.mark.parametrize("writer", [to_svg, to_graphml])
def test_markup_in_a_word_or_label_stays_text(model, writer):
    network = draw_ego_network(model.inventory, "bass")
    network.word = network.nodes[0].word = network.senses[0].label = MARKUP
    elements = list(ElementTree.fromstring(writer(network)).iter())
    assert not [element for element in elements if "script" in element.tag]
    assert MARKUP.replace("\x1b", " ") in [element.text for element in elements]


def test_inline_ids_are_single_tokens():
    senses = {(14, 21): "hot dog#1", (2, 6): "bank.v#2", (18, 21): "dog#1", (7, 10): None}
    mentions = [Mention(span, "", sense, None, 1, []) for span, sense in senses.items()]
    tagged = inline("🌭 bank one or hot dog!", Annotation(None, 1, {}, [], mentions))
    assert tagged == "🌭 bank_v_2 one or hot_dog_1 !"


def test_gensim_reads_inline_text_as_words_and_senses(model):
    from gensim.models.word2vec import LineSentence  # slow to import

    text = 'We caught a "bass", then (at 3:30) another bass.'
    (tokens,) = LineSentence(io.StringIO(inline(text, annotation := model.tag(text))))
    sense = annotation.senses[0].replace("#", "_")
    assert " ".join(tokens) == f'We caught a " {sense} " , then ( at 3:30 ) another {sense} .'


def test_pandas_reads_every_count_as_the_manual_says(tmp_path):
    import pandas

    learn([Document('He said "bank" twice.\nThe "plant is null.')], dir=tmp_path, rebuild=False)
    with Store.open(tmp_path).read() as snapshot:
        write_counts(snapshot, "trigrams", tmp_path, SILENT)
    manual = (Path(__file__).parents[2] / "docs" / "export.md").read_text(encoding="utf-8")
    call = re.search(r"`(read_csv\(.*\))`", manual)[1].replace("WF.tsv", str(tmp_path / "WF.tsv"))
    table = eval(call, {"read_csv": pandas.read_csv})
    assert table.astype(str).to_numpy().tolist() == rows((tmp_path / "WF.tsv").read_text("utf-8"))


def test_the_command_takes_the_format_from_the_file_name(run, demo_dir, tmp_path, model):
    def export(*arguments, code=0):
        return run("export", *arguments, "--dir", demo_dir, code=code)

    lines = export("senses", "bass").stdout.splitlines()
    assert [msgspec.convert(json.loads(line), Sense) for line in lines] == model.senses("bass")
    export("senses", "-o", "senses.csv")
    export("senses", "zyzzyva", "-o", "senses.csv", code=1)
    table = list(csv.DictReader(io.StringIO((tmp_path / "senses.csv").read_text("utf-8"))))
    assert len(table) == model.inventory.notice.senses
    export("ego", "bass", "--top", 10, "-o", "bass.graphml")
    assert len(ElementTree.parse(tmp_path / "bass.graphml").findall(".//{*}node")) == 10
    export("counts", "-o", "counts")
    assert sorted(p.name for p in (tmp_path / "counts").iterdir()) == ["F.tsv", "W.tsv", "WF.tsv"]
    assert "svg" in export("ego", "bass", "--format", "csv", code=2).stderr
