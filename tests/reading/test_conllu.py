import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensestream.core.reading.documents import Read, read_documents


def word(id, form, head="_", misc="_"):
    return f"{id}\t{form}\t{form.lower()}\tX\t_\t_\t{head}\tdep\t_\t{misc}\n"


def forms(item):
    return [item.value.text[token.start : token.end] for token in item.parse]


def test_documents_paragraphs_and_contractions(read):
    first, second = read(
        "a.conllu",
        "# newdoc id = a\n# newpar\n"
        + word("1-2", "Don't") + word(1, "Do", 3) + word(2, "n't", 3)
        + word(3, "go", 0, "SpaceAfter=No") + word("3.1", "gone") + word(4, "!", 3)
        + "\n" + word("1-2", "zum") + word(1, "zu", 3) + word(2, "dem", 3) + word(3, "Tor", 0)
        + "\n# newpar\n" + word(1, "Yes", 0)
        + "\n# newdoc id = b\n" + word(1, "No", 0),
    )  # fmt: skip
    assert (first.value.id, first.value.text) == ("a", "Don't go! zum Tor\nYes")
    assert forms(first) == ["Do", "n't", "go", "!", "zu", "zum", "Tor", "Yes"]
    assert [token.head for token in first.parse] == [2, 2, 2, 2, 6, 6, 6, 7]
    assert (second.value.id, second.parse[0].lemma) == ("b", "no")


@given(st.lists(st.lists(st.text("aé😀#.", min_size=1), min_size=1), min_size=1), st.booleans())
def test_every_token_points_at_its_form(read, sentences, spaced):
    misc = "_" if spaced else "SpaceAfter=No"
    content = "\n".join(
        "".join(word(n + 1, form, n, misc) for n, form in enumerate(words)) for words in sentences
    )
    (item,) = read("a.conllu", content)
    assert forms(item) == [form for words in sentences for form in words]
    assert item.value.text.count("\n") == len(sentences) - 1


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("1 spaces\n", "10 columns"),
        (word(1, "a"), "not parsed"),
        (word(1, "a", 9), "outside"),
        (word(1, "a", 2) + word(2, "b", 1), "circle"),
        (word(2, "a", 0), "Expected word 1"),
        pytest.param("a\n" * 200_000, "no blank line", id="endless"),
    ],
)
def test_a_bad_sentence_costs_only_itself(read, bad, cause):
    rejected, item = read("a.conllu", f"{word(1, 'One', 0)}\n{bad}\n{word(1, 'Two', 0)}")
    assert rejected.line == 3
    assert cause in rejected.reason
    assert forms(item) == ["One", "Two"]


def test_a_corpus_with_no_document_marks_comes_in_parts(read):
    items = read("a.conllu", f"{word(1, 'One', 0)}\n" * 2500)
    assert [len(item.parse) for item in items] == [1000, 1000, 500]
    assert len({item.value.id for item in items}) == 3


def test_a_treebank_gives_back_its_own_sentences(shared):
    path = shared / "formats/ud/en_ewt-ud-dev.conllu"
    items = list(read_documents([path]))
    assert all(isinstance(item, Read) for item in items)
    lines = path.read_text(encoding="utf-8").splitlines()
    sentences = " ".join(line[9:] for line in lines if line.startswith("# text = "))
    assert " ".join(item.value.text for item in items).split() == sentences.split()
