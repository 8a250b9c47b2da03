"""Whatever a document, a word or a label holds, the page shows it as text."""

import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from sensestream import learn
from sensestream.cli.commands.demo import SAMPLE
from sensestream.core.messages import Document
from sensestream.core.reading.documents import read_documents
from sensestream.teaching import teach
from tests.web.serving import serving

MARKUP = """"'></text><img src=x onerror=alert(1)><i id=planted>&amp;"""
EMOJI = "🎣👨‍👩‍👧"


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """A server of the sample, with markup in every id, and in each sentence of two words."""
    dir = tmp_path_factory.mktemp("planted")
    documents = [
        Document(
            re.sub(r"(?= (bass|cloud)\b)", f" {EMOJI} <i>", read.value.text),
            read.value.id + MARKUP,
            read.value.time,
        )
        for read in read_documents([SAMPLE])
    ]
    learn([*documents, Document(f"{EMOJI} {MARKUP} the zither {MARKUP}")], dir=dir)
    with serving(dir) as server:
        yield server


def assert_inert(page):
    assert page.locator("main :is(img, i, script), #completions :is(img, i), #planted").count() == 0


def test_markup_in_documents_is_shown_and_emoji_shift_no_highlight(page, planted):
    page.goto(f"{planted.url}/#/word/cloud")
    expect(page.locator(".line")).to_have_count(20)
    for quotes in (".sense blockquote", ".line"):
        expect(page.locator(quotes, has_text=f"{EMOJI} <i> cloud").first).to_contain_text(MARKUP)
    assert {text.lower() for text in page.locator("mark").all_text_contents()} <= {
        "cloud",
        "clouds",
    }
    assert_inert(page)

    page.goto(f"{planted.url}/#/changes")
    page.locator(".event", has_text="cloud#").get_by_role("button", name="Evidence").click()
    quoted = page.locator(".event blockquote", has_text=f"{EMOJI} <i> cloud").first
    expect(quoted).to_contain_text(MARKUP)
    assert re.fullmatch("clouds?", quoted.locator("mark").text_content())
    assert_inert(page)

    page.goto(f"{planted.url}/#/word/zither")
    page.locator(".line").click()
    page.get_by_role("button", name="The text around it").click()
    expect(page.get_by_text("This is the whole document.")).to_be_visible()
    expect(page.locator(".line .sentence")).to_contain_text(f"the zither {MARKUP[:20]}")
    expect(page.locator("mark")).to_have_text("zither")
    assert_inert(page)


def test_markup_in_an_address_is_shown(page, planted):
    page.goto(f"{planted.url}/#/word/{quote(MARKUP, safe='')}")
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert_inert(page)
    page.goto(f"{planted.url}/#/changes?word={quote(MARKUP, safe='')}")
    expect(page.locator(".notice")).to_contain_text(MARKUP)
    assert_inert(page)
    text = f"{MARKUP} He plays bass."
    page.goto(f"{planted.url}/#/tag?text={quote(text)}")
    expect(page.locator(".tagged")).to_have_text(text)
    assert_inert(page)


def test_markup_in_a_word_is_shown(page, planted):
    """The parser lets no such word through, so it is put into the answers on their way."""

    def rename(route):
        answer = route.fetch()
        route.fulfill(response=answer, body=answer.text().replace('"guitar"', json.dumps(MARKUP)))

    page.route(re.compile(r"/api/words?\?"), rename)
    page.goto(f"{planted.url}/#/word/bass")
    chip = page.locator(".sense .chip", has_text=MARKUP)
    expect(chip).to_have_attribute("href", re.compile(r"^#/word/%22"))
    expect(page.locator(".network text", has_text=MARKUP[:15])).to_have_count(1)
    page.get_by_role("combobox", name="Look up a word").fill("guit")
    expect(page.locator("#completions .word").first).to_have_text(MARKUP)
    assert_inert(page)


def test_the_policy_would_stop_markup_that_a_script_let_through(window, planted):
    tab = window.new_page()
    tab.goto(planted.url)
    with pytest.raises(Exception, match="TrustedHTML"):
        tab.evaluate("document.body.innerHTML = '<i>'")
    tab.close()


def test_markup_in_a_taught_label_is_shown_once_its_model_is_out(page, planted, tmp_path):
    name = f"{MARKUP} #?/%"
    examples = [
        {"text": "She plays bass and guitar in a band.", "word": "bass", "sense": name},
        {"text": "We caught a bass in the river.", "word": "bass", "sense": "fish"},
    ]
    lessons = tmp_path / "lessons.jsonl"
    lessons.write_text("\n".join(map(json.dumps, examples)))
    teach([lessons], dir=planted.dir)
    planted.logged("Tagging with model 2")

    page.goto(planted.url)
    card = page.locator(".word-card", has_text=name).filter(has_text="fish")
    expect(card).to_be_visible()
    assert_inert(page)
    card.click()
    page.get_by_role("button", name=f"All uses of bass#{name}").click()
    page.reload()
    expect(page.locator(".sense[aria-current=true] .id")).to_have_text(f"#{name}")
    expect(page.locator(".line b")).to_have_text([f"#{name}"] * 20)
    expect(page.locator(".network title", has_text=name).first).to_be_attached()
    expect(page.locator(".reading")).to_be_visible()
    assert_inert(page)

    page.goto(f"{planted.url}/#/tag?text={quote(examples[0]['text'])}")
    expect(page.locator(".verdict h2")).to_have_text(f"bass#{name}")
    assert_inert(page)
