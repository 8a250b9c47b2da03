"""Real pipelines for German, with TIGER's labels, and French, with Universal Dependencies'."""

import json

import pytest

from sensestream import Document, Home, LearnSettings, Model, RebuildSettings, learn
from sensestream.core.errors import StoreError
from sensestream.core.pipeline.status import status_of
from sensestream.core.text.passages import Passages
from sensestream.core.text.pipelines import find_pipeline
from tests.text.test_features import features_of

GERMAN, FRENCH = "de_core_news_sm", "fr_core_news_md"
SENTENCE = "Der alte Richter las das Urteil vor, und niemand im Gericht wagte zu widersprechen. "


@pytest.mark.parametrize(
    ("pipeline", "text", "word", "features"),
    [
        (
            GERMAN,
            "Er kauft ein altes Schloss mit einem Turm und einem Garten.",
            "turm",
            {"conj_und(@,garten)"},
        ),
        (GERMAN, "Die Brücke über den Fluss ist neu.", "brücke", {"prep_über(@,fluss)"}),
        (
            FRENCH,
            "Il vend une maison avec un jardin et un garage.",
            "jardin",
            {"conj_et(@,garage)"},
        ),
        (FRENCH, "Le pont sur la rivière est vieux.", "pont", {"prep_sur(@,rivière)"}),
    ],
)
def test_prepositions_and_conjunctions_collapse(parser_of, pipeline, text, word, features):
    assert features <= features_of(Passages.unpack(parser_of(pipeline).parse([text])), word)


def test_store_and_model_remember_a_pipeline_given_as_a_folder(tmp_path):
    german = LearnSettings(pipeline=str(find_pipeline(GERMAN)))
    learn([Document(SENTENCE)], dir=tmp_path, settings=german, rebuild=False)
    learn(
        [Document("Die Gerichte tagen morgen.")], dir=tmp_path, rebuild=RebuildSettings(min_uses=2)
    )
    assert Model.open(tmp_path).tag("Vor den Gerichten wartet er.").senses == ["gericht#1"]
    with pytest.raises(StoreError, match="made with the pipeline de_core_news_sm"):
        learn([Document("A cat.")], dir=tmp_path, settings=LearnSettings(pipeline="en_core_web_sm"))


def test_text_in_another_language_draws_a_warning(run, tmp_path):
    (tmp_path / "urteil.txt").write_text(SENTENCE * 10)
    assert "does not read like the language" in run("learn", "urteil.txt", "--no-rebuild").stderr


def test_conllu_is_counted_as_its_text_would_be(parser, tmp_path):
    text = "The old fish swims in a lake with trout and perch."
    (tmp_path / "a.conllu").write_text(
        "".join(
            f"{t.i + 1}\t{t.text}\t{t.lemma_}\t{t.pos_}\t{t.tag_}\t_\t"
            f"{(t.head.i + 1) * (t.head != t)}\t{t.dep_}\t_\t_\n"
            for t in parser.nlp(text)
        )
    )
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": text}))
    for name in ("conllu", "jsonl"):
        learn(tmp_path / f"a.{name}", dir=tmp_path / name, rebuild=False)
    assert status_of(Home(tmp_path / "conllu")) == status_of(Home(tmp_path / "jsonl"))
    assert status_of(Home(tmp_path / "conllu")).tokens == 12
