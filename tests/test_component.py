import pickle
import subprocess
import sys

import pytest
import spacy
from pytest import approx

from sensestream import Model
from sensestream.core.errors import ModelError, UsageError
from sensestream.core.text.pipelines import find_pipeline
from sensestream.core.text.settings import DEFAULT_PIPELINE
from tests.sample import TEXTS


@pytest.fixture(scope="module")
def nlp(demo_dir):
    nlp = spacy.load(find_pipeline(DEFAULT_PIPELINE), exclude=["ner"])
    nlp.add_pipe("sensestream", config={"dir": str(demo_dir)})
    return nlp


def senses(doc):
    return [(t.idx, t._.sense, t._.sense_confidence) for t in doc if t._.sense]


def test_the_component_agrees_with_tag(nlp, demo_dir):
    texts = [*TEXTS[:40], ""]
    tagged = Model.open(demo_dir).tag_many(texts)
    expected = [
        [(m.span[0], m.sense, approx(m.confidence, abs=0.05)) for m in own.mentions]
        for own in tagged
    ]
    assert sum(map(len, expected)) > 100
    assert [senses(doc) for doc in nlp.pipe(texts, batch_size=16)] == expected


def test_whitespace_is_no_evidence_and_paragraphs_stand_apart(nlp):
    music, fish = "She plays bass in a jazz band.", "We caught a bass in the lake."
    alone = [token._.sense for text in (music, fish) for token in nlp(text) if token.text == "bass"]
    doc = nlp(f"\n  🎸 {music.replace(' ', '  ')}\n\n\t{fish} \n")
    assert [token._.sense for token in doc if token.text == "bass"] == alone
    assert alone[0] != alone[1]
    assert senses(nlp(" \n ")) == []


def test_a_saved_pipeline_loads_by_the_entry_point_alone(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    code = "import spacy, sys; print(spacy.load(sys.argv[1])('He plays bass.')[2]._.sense)"
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True)
    assert printed.strip() == nlp("He plays bass.")[2]._.sense is not None


def test_the_component_can_go_to_another_process(nlp):
    copy = pickle.loads(pickle.dumps(nlp.get_pipe("sensestream")))
    assert senses(copy(nlp(TEXTS[0], disable=["sensestream"]))) == senses(nlp(TEXTS[0])) != []


def test_a_wrong_set_up_is_named(demo_dir, tmp_path):
    blank = spacy.blank("en")
    with pytest.raises(ModelError, match="No model"):
        blank.add_pipe("sensestream", config={"dir": str(tmp_path)})
    blank.add_pipe("sensestream", config={"dir": str(demo_dir)})
    with pytest.raises(UsageError, match="needs parts of speech and a parse"):
        blank("He plays bass.")
    with pytest.raises(UsageError, match='"de"'):
        spacy.blank("de").add_pipe("sensestream", config={"dir": str(demo_dir)})
