import json
import socket
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer

from sensestream.core.arrays import unit
from sensestream.core.encoding.checkpoints import default_encoder, find_checkpoint
from sensestream.core.encoding.encoder import Encoder
from sensestream.core.encoding.files import CONFIG, PUBLISHED, TOKENIZER, WEIGHTS
from sensestream.core.encoding.substitutes import Substitutes
from sensestream.core.encoding.windows import Windows
from sensestream.core.errors import EncoderError
from sensestream.core.text.passages import Passages

RIVER = "We sat on the muddy bank of the river, didn't we?"


@pytest.fixture(scope="module")
def published():
    name, _, revision = default_encoder("en").partition("@")
    return {file: hf_hub_download(name, file, revision=revision) for file in PUBLISHED}


@pytest.fixture(scope="module")
def checkpoint(published):
    return find_checkpoint(default_encoder("en"))


@pytest.fixture
def folder(published, tmp_path, monkeypatch):
    """The default encoder as a user's folder, cut down to one layer."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (folder := tmp_path / "mine").mkdir()
    for file in (TOKENIZER, WEIGHTS):
        (folder / file).symlink_to(published[file])
    configure(folder, published, n_layers=1)
    return folder


def configure(folder, published, **changes):
    with open(published[CONFIG], "rb") as file:  # noqa: PTH123
        (folder / CONFIG).write_text(json.dumps(json.load(file) | changes))


def vectors_of(checkpoint, parser, texts, form):
    passages = Passages.unpack(parser.parse(texts))
    tokens = np.flatnonzero(np.array(passages.strings("form", slice(None))) == form)
    return Encoder(checkpoint, 768).vectors(passages, tokens)


def plain_distilbert(weights, ids):
    """The network as its paper gives it, in floats."""

    def linear(x, name):
        return x @ weights[f"distilbert.{name}.weight"].T + weights[f"distilbert.{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"distilbert.{name}.weight"] + weights[f"distilbert.{name}.bias"]

    x = weights["distilbert.embeddings.word_embeddings.weight"][ids]
    x = x + weights["distilbert.embeddings.position_embeddings.weight"][: len(ids)]
    x = norm(x, "embeddings.LayerNorm")
    for layer in (f"transformer.layer.{number}." for number in range(6)):
        q, k, v = (linear(x, f"{layer}attention.{n}_lin").reshape(-1, 12, 64) for n in "qkv")
        attention = softmax(np.einsum("ihd,jhd->hij", q, k) / 8, axis=-1)
        mixed = np.einsum("hij,jhd->ihd", attention, v).reshape(-1, 768)
        x = norm(x + linear(mixed, f"{layer}attention.out_lin"), f"{layer}sa_layer_norm")
        wide = linear(x, f"{layer}ffn.lin1")
        wide = wide * (1 + erf(wide / 2**0.5)) / 2
        x = norm(x + linear(wide, f"{layer}ffn.lin2"), f"{layer}output_layer_norm")
    return x


def test_vectors_are_those_of_the_published_weights(published, checkpoint, parser):
    pieces = Tokenizer.from_file(published[TOKENIZER]).encode(RIVER)
    expected = plain_distilbert(load_file(published[WEIGHTS]), pieces.ids)
    (found,) = vectors_of(checkpoint, parser, [RIVER], "bank")
    cosines = unit(expected) @ unit(found)
    assert pieces.tokens[cosines.argmax()] == "bank" and cosines.max() > 0.98


def test_a_vector_does_not_depend_on_the_rest_of_its_batch(checkpoint, parser):
    texts = [RIVER, "The bank closed.", "He robbed a bank " + "and a shop " * 20]
    texts += [f"A bank{' and a bar' * count}." for count in range(8)]
    together = vectors_of(checkpoint, parser, texts, "bank")
    apart = np.vstack([vectors_of(checkpoint, parser, [text], "bank") for text in texts])
    assert np.array_equal(together, apart)


def test_substitutes_follow_the_meaning(checkpoint, parser):
    words = ["lender", "zxqvw", "shore", "company"]
    substitutes = Substitutes(checkpoint, words, 10)
    texts = [RIVER, "The bank reported a profit and raised its dividend."]
    scores = substitutes.scores(vectors_of(checkpoint, parser, texts, "bank"))
    assert 1 not in substitutes.words
    assert [words[at] for at in substitutes.words[scores.argmax(axis=1)]] == ["shore", "company"]


def test_a_window_is_the_sentence_as_it_was_written(parser):
    text = f"NASA spoke first. {RIVER}"
    passages = Passages.unpack(parser.parse([text, RIVER]))
    windows = Windows(passages, np.arange(len(passages)))
    read = windows.read(np.arange(len(windows)), passages.classes > 0)
    assert [window.text for window in read] == ["NASA spoke first.", RIVER, RIVER]
    assert windows.ids[0] != windows.ids[1] == windows.ids[2]


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["bank", "[SEP]", "🐟", "漢字" * 30, "x" * 99, "\u200b", "of"])))
def test_any_text_gives_each_token_a_vector(checkpoint, parser, words):
    passages = Passages.unpack(parser.parse([" ".join(["bank", *words * 3])]))
    found = Encoder(checkpoint, 768).vectors(passages, np.arange(len(passages)))
    assert found.shape == (len(passages), 768) and np.isfinite(found).all() and found[0].any()


def test_a_folder_is_pinned_by_its_content(folder, published, tmp_path, monkeypatch):
    checkpoint = find_checkpoint(str(folder))
    assert checkpoint.shape().layers == 1
    configure(folder, published, n_layers=2)
    assert checkpoint.shape().layers == 1
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another machine"))
    with pytest.raises(EncoderError, match="has changed since the model was made"):
        checkpoint.converted()


def test_what_cannot_be_run_safely_is_refused_by_name(folder, published):
    configure(folder, published, model_type="custom", auto_map={"AutoModel": "code.Model"})
    with pytest.raises(EncoderError, match='of the type "custom"'):
        find_checkpoint(str(folder))
    configure(folder, published)
    (folder / WEIGHTS).unlink()
    (folder / "pytorch_model.bin").write_bytes(b"a pickle")
    with pytest.raises(EncoderError, match=r"lacks model\.safetensors"):
        find_checkpoint(str(folder))
    (folder / WEIGHTS).write_bytes(b"cut short")
    with pytest.raises(EncoderError, match="cannot be read"):
        find_checkpoint(str(folder))
    save_file({"embeddings.word_embeddings.weight": np.zeros((2, 2), "f4")}, folder / WEIGHTS)
    with pytest.raises(EncoderError, match="must be a masked language model"):
        find_checkpoint(str(folder))


def test_with_no_hub_our_choice_falls_to_grounded_and_the_users_is_an_error(tmp_path, parser):
    from sensestream import Document, learn

    learn([Document("A dog sat.")], dir=tmp_path, rebuild=False)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        code = f"""
import os, sys
os.environ.update(HF_ENDPOINT="{hub}", HF_HOME="{tmp_path}/hub", XDG_CACHE_HOME="{tmp_path}")
import sensestream as s
from sensestream.cli.output import Bars
try:
    s.rebuild("{tmp_path}", s.RebuildSettings(method="contextual"))
except s.SenseStreamError as error:
    print(error)
print(s.rebuild("{tmp_path}", progress=Bars()).method)
"""
        result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    error, method = result.stdout.splitlines()
    assert "cannot be fetched" in error and method == "grounded"
    (line,) = [line for line in result.stderr.splitlines() if not line.startswith("✓")]
    assert "cannot be fetched" in line and "So the method is grounded" in line
