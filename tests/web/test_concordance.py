"""The concordance on a word's page."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.archive import LONG_DOCUMENT, LONG_SENTENCE
from tests.web.holding import hold_next


@pytest.fixture
def texts(api):
    return lambda query: [use["text"] for use in api.get(f"uses?{query}").json()["uses"]]


def test_the_concordance_is_filtered_paged_and_shared_by_its_address(page, visit, texts):
    visit("word/cloud")
    lines = page.locator(".line .sentence")
    page.get_by_role("button", name="More uses").click()
    expect(lines).to_have_text(texts("word=cloud&top=40"))
    page.get_by_role("button", name="All uses of cloud#2").click()
    page.get_by_label("Order").select_option("oldest")
    page.get_by_label("From").fill("2026-12-01")
    expected = texts("word=cloud%232&sort=oldest&since=2026-12-01&top=20")
    expect(lines).to_have_text(expected)
    page.reload()
    expect(lines).to_have_text(expected)
    expect(page.locator(".sense[aria-current=true] .id")).to_have_text("#2")


def test_a_long_line_loses_its_far_end_and_not_the_words_beside_the_keyword(page, visit):
    page.set_viewport_size({"width": 800, "height": 900})
    visit("word/bass")
    expect(page.locator(".line")).to_have_count(20)
    gaps = page.locator(".line .sentence").evaluate_all("""lines => lines.map(line => {
        const before = document.createRange();
        before.selectNodeContents(line.querySelector(".before span"));
        const mark = line.querySelector("mark").getBoundingClientRect();
        return before.collapsed ? 0 : mark.left - before.getBoundingClientRect().right;
    })""")
    assert gaps == pytest.approx([0] * 20, abs=1)


def test_a_cut_sentence_is_marked_and_opens_whole_and_then_to_the_text_around_it(page, archive):
    page.goto(f"{archive.url}/#/word/zither")
    sentence = page.locator(".line .sentence")
    expect(sentence).to_have_text(re.compile("^….{100,160} zither .{100,160}…$"))
    sentence.click()
    expect(sentence).to_have_text(LONG_SENTENCE)
    page.get_by_role("button", name="The text around it").click()
    expect(sentence).to_have_text(re.compile(f"^….*day. {LONG_SENTENCE} Nobody.*…$"))
    page.get_by_role("button", name="More of the text").click()
    expect(sentence).to_have_text(LONG_DOCUMENT)
    expect(sentence.locator("mark")).to_have_text("zither")


def test_no_page_of_a_new_order_can_join_the_old_one_s(page, visit, texts):
    visit("word/cloud")
    more = page.get_by_role("button", name="More uses")
    expect(more).to_be_enabled()
    arrived = hold_next(page, "**/api/uses?*")
    page.get_by_label("Order").select_option("oldest")
    request = arrived()
    expect(more).to_be_disabled()
    request.continue_()
    more.click()
    expect(page.locator(".line .sentence")).to_have_text(texts("word=cloud&sort=oldest&top=40"))


def test_a_failed_request_keeps_the_lines_and_can_be_tried_again(page, visit, texts):
    visit("word/cloud")
    expect(page.locator(".line")).to_have_count(20)
    page.route("**/api/uses?*", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="More uses").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator(".line")).to_have_count(20)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".line .sentence")).to_have_text(texts("word=cloud&top=40"))


def test_a_sense_s_uses_are_counted(page, visit, texts):
    visit("word/cloud?sense=cloud%232")
    total = len(texts("word=cloud%232&top=1000"))
    expect(page.locator(".concordance .tally")).to_have_text(f"20 of {total} uses")


def test_the_controls_show_what_the_address_asks_for(page, visit, texts):
    visit("word/cloud?since=2026&until=2026-10&sort=sense")
    expected = texts("word=cloud&since=2026&until=2026-10&sort=sense&top=20")
    expect(page.locator(".line .sentence")).to_have_text(expected)
    expect(page.get_by_label("From")).to_have_value("2026")
    expect(page.get_by_label("To", exact=True)).to_have_value("2026-10")
    expect(page.get_by_label("Order")).to_have_value("sense")


def test_a_date_is_asked_for_only_once_it_is_whole(page, visit):
    asked = []
    page.on("request", lambda sent: asked.extend(re.findall(r"uses\?.*until=([^&]*)", sent.url)))
    page.clock.install()
    visit("word/cloud")
    box = page.get_by_label("To", exact=True)
    for digit in "2025":
        box.press(digit)
        page.clock.fast_forward(1000)
    expect(page.locator(".line time").first).to_contain_text("2025-12")
    assert asked == ["2025"]


def test_an_empty_range_of_a_phrase_leaves_the_dates_to_be_changed(page, archive):
    page.goto(f"{archive.url}/#/word/red%20wine?since=2026")
    expect(page.get_by_text("No use matches.")).to_be_visible()
    page.get_by_label("From").fill("")
    page.get_by_label("From").press("Enter")
    expect(page.locator(".line mark")).to_have_text("red wine")


def test_back_and_reload_return_to_the_place_in_a_long_list(page, visit):
    visit("word/cloud")
    for length in 40, 60:
        page.get_by_role("button", name="More uses").click()
        expect(page.locator(".line")).to_have_count(length)
    line = page.locator(".line").nth(55)
    line.scroll_into_view_if_needed()
    page.keyboard.type("/zebra\n")
    expect(page.locator("h1")).to_have_text("zebra")
    page.go_back()
    expect(line).to_be_in_viewport()
    page.reload()
    expect(line).to_be_in_viewport()
