import json

import pytest

from sensestream import Document, UnknownWordError, learn, teaching
from sensestream.core.export.ego import draw_ego_network
from sensestream.core.export.inventories import all_senses
from sensestream.corpus import Corpus


def test_corrected_rows_go_straight_into_teach(run, demo_copy, tmp_path):
    induced = Corpus.open(demo_copy)
    music = induced.model.tag("She plays bass in a band.", word="bass").senses[0]
    rows = run("uses", "bass", "--sample", 30, "--csv", "--dir", demo_copy).stdout
    corrected = rows.replace(music, "music").replace("bass#1", "fish").replace("bass#2", "fish")
    (tmp_path / "bass.csv").write_text(corrected, encoding="utf-8")
    teaching.teach([tmp_path / "bass.csv"], dir=demo_copy)
    taught = Corpus.open(demo_copy)
    before, after = (
        {(use.document, use.text, use.span) for use in corpus.uses(sense, limit=None).uses}
        for corpus, sense in ((induced, music), (taught, "bass#music"))
    )
    assert len(before & after) > 0.9 * len(before)
    assert {own.sense for own in taught.history("bass").senses} == {"bass#music", "bass#fish"}
    assert len(taught.uses("bass#fish", sample=5).uses) == 5
    assert "cloud" in taught.compare("2025", "2026")[0].sense
    with pytest.raises(UnknownWordError, match="taught"):
        taught.uses(music)
    rules = run("senses", "bass", "--rules", "--json", "--dir", demo_copy).stdout.splitlines()
    assert {json.loads(rule)["sense"] for rule in rules} == {"bass#music", "bass#fish"}


def test_a_taught_name_is_found_though_the_store_does_not_list_it(demo_copy, tmp_path):
    texts = {"code": "We wrote the server software in C#.", "note": "The song starts on a C#."}
    learn([Document(text, id) for id, text in texts.items()], dir=demo_copy, rebuild=False)
    examples = (json.dumps({"text": t, "word": "C#", "sense": id}) for id, t in texts.items())
    (tmp_path / "sharp.jsonl").write_text("\n".join(examples))
    teaching.teach([tmp_path / "sharp.jsonl"], dir=demo_copy)
    corpus = Corpus.open(demo_copy)
    found = {
        (use.document, use.sense, use.text[slice(*use.span)]) for use in corpus.uses("C#").uses
    }
    assert found == {("code", "c##code", "C#"), ("note", "c##note", "C#")}
    assert [use.document for use in corpus.uses("c##note").uses] == ["note"]
    assert "c##note" in {sense.sense for sense in all_senses(corpus.model.inventory)}
    assert draw_ego_network(corpus.model.inventory, "C#").word == "c#"


def test_a_named_sense_has_the_same_uses(demo_copy):
    before = Corpus.open(demo_copy).uses("bass#2").uses
    teaching.name_senses({"bass#2": "x"}, dir=demo_copy)
    after = Corpus.open(demo_copy).uses("bass#x").uses
    assert [(use.text, "bass#x") for use in before] == [(use.text, use.sense) for use in after]
