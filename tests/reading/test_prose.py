import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensestream.core.reading.documents import read_contexts

WORDS = st.sampled_from(["the", "bank", "raised", "a", "well-known", "bass", "over", "London"])
SENTENCES = st.lists(WORDS, min_size=6, max_size=14).map(lambda w: f"So {' '.join(w)} ends.")
PARAGRAPHS = st.lists(
    st.lists(SENTENCES, min_size=5, max_size=7).map(" ".join), min_size=2, max_size=3
)


@given(PARAGRAPHS, st.integers(50, 100), st.sampled_from(["\n", "\r\n", "\r"]))
def test_wrapped_and_unwrapped_files_give_the_same_paragraphs(texts, paragraphs, width, end):
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
    for content in wrapped, "\n".join(paragraphs), "\n\n".join(paragraphs):
        content = content.replace("\n", end)
        assert texts("a.txt", content) == ["\n".join(paragraphs)]
        assert texts("a.txt", content, unit="paragraph") == paragraphs


@pytest.mark.parametrize(
    "content",
    [
        "He plays bass.\nThe bank is shut.\nA bass swam by.",
        "Bank raises rates\nBass player quits\nRiver bursts bank",
        "why is the bank shut\nwho plays the bass\nwhere is the river",
        "Bass\nA bass is a kind of fish.",
    ],
)
def test_short_lines_that_stand_alone_are_not_joined(texts, content):
    assert texts("a.txt", content + "\n\n") == [content]


def test_without_blank_lines_a_short_line_ends_a_wrapped_paragraph(texts):
    content = "The bank raised its rates on\nMonday, and the markets did\nnot move.\n"
    content += "He plays the bass in a band\nthat tours."
    assert [len(text.split()) for text in texts("a.txt", content, unit="paragraph")] == [13, 9]


def test_contexts_are_lines_or_the_file_as_it_is(read, texts):
    content = " He plays\r\n\r\nbass.\r\n"
    items = read("a.txt", content, read_contexts)
    assert [(item.line, item.value.text) for item in items] == [(1, " He plays"), (3, "bass.")]
    assert texts("a.txt", content, read_contexts, unit="file") == [content]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "page",
            "<!DOCTYPE html><title>Site</title><nav><svg></svg>Home</nav><h1>Bass</h1><script>x()"
            "</script><!-- no --><p>He <b>play</b>s\n<a href=x>bass</a> &amp; drums."
            "<ul><li>One<li>Two",
        ),
        (
            "a.md",
            "---\ntitle: Site\n---\n# Bass\n\nHe **play**s\n[bass](x) & drums.\n\n"
            "```\nx()\n```\n\n| One | Two |\n|-|-|\n",
        ),
        (
            "wiki_00",
            '<doc id="1" url="x" title="Bass">\nBass\n\nHe plays &lt;a href="x"&gt;bass&lt;/a&gt; '
            "&amp; drums.\nOne\nTwo\n</doc>\n",
        ),
    ],
)
def test_markup_is_taken_off(texts, name, content):
    assert texts(name, content) == ["Bass\nHe plays bass & drums.\nOne\nTwo"]


def test_an_unclosed_article_does_not_swallow_the_next(read):
    bad, good = read("wiki_00", '<doc id="1">\nOne\n<doc id="2" title="A "B"">\nTwo\n</doc>\n')
    assert bad.line == 1
    assert (good.value.id, good.value.text, good.value.meta) == ("2", "Two", {"title": 'A "B"'})
