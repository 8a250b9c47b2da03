"""The tagging page."""

import re

from playwright.sync_api import expect

from sensestream import name_senses
from tests.services.deployment import until
from tests.web.holding import hold_next

TEXT = "🎸👨‍👩‍👧 She plays bass in a jazz band.\n🎣 We caught trout from the bank of the river."
LONG = "She plays bass in a jazz band. " * 150


def test_a_pasted_text_is_marked_past_its_emoji_and_a_click_shows_the_reasons(page, visit, api):
    visit("tag")
    page.get_by_label("Text to tag").fill(TEXT)
    mentions = api.post("tag?explain=true", json={"text": TEXT}).json()["mentions"]
    expect(page.locator(".mention")).to_have_text([TEXT[slice(*m["span"])] for m in mentions])
    assert page.locator(".tagged").text_content() == TEXT
    page.locator(".mention", has_text="bank").click()
    shared = page.url
    page.goto("about:blank")
    page.goto(shared)  # the address holds the text and the chosen noun
    (bank,) = (mention for mention in mentions if mention["word"] == "bank")
    expect(page.locator(".verdict h2")).to_have_text(bank["sense"])
    expect(page.locator(".confidence strong")).to_have_text(f"{bank['confidence']:.0%}")
    expect(page.locator(".verdict .chip")).to_have_text(bank["clues"])
    assert "river" in bank["clues"]


def test_the_tagging_page_offers_an_example_and_says_when_a_text_is_too_long(page, visit):
    visit("tag")
    page.get_by_role("button", name="Try an example").click()
    expect(page.locator(".mention[data-sense]").first).to_be_visible()
    page.get_by_label("Text to tag").evaluate("""input => {
        input.hidden = true; // spares laying out a megabyte
        input.value = "bass ".repeat(200_001);
        input.dispatchEvent(new Event("input"));
    }""")
    expect(page.get_by_role("alert")).to_contain_text("--max-request")


def test_a_text_too_long_for_the_address_says_so_and_is_never_lost(page, archive, withdrawn):
    page.clock.install()
    page.goto(f"{archive.url}/#/tag")
    box = page.get_by_label("Text to tag")
    box.fill(LONG)
    expect(page.get_by_text("the address does not hold it")).to_be_visible()
    expect(page).to_have_url(re.compile("#/tag$"))
    expect(page.get_by_role("button", name="Try an example")).to_be_hidden()

    page.get_by_role("link", name="Tag", exact=True).click()  # to the very same address
    page.reload()
    expect(box).to_have_value(LONG)
    page.locator(".verdict h2 a").click()
    expect(page.locator("h1")).to_have_text("bass")
    page.reload()
    expect(page.locator("footer")).to_contain_text("Model")
    with page.expect_response("**/api/status"):  # which tells the page its model
        page.go_back()
    expect(box).to_have_value(LONG)

    expect(page.locator(".verdict h2")).to_have_text(re.compile(r"bass#\d"))
    sense = page.locator(".verdict h2").text_content()
    name_senses({sense: "music"}, dir=archive.dir)
    withdrawn.append("bass")
    until(lambda: archive.api.get("senses?word=bass%23music").is_success)
    page.clock.fast_forward(5000)
    page.get_by_role("button", name="is out. Show it").click()
    expect(page.locator(".verdict h2")).to_have_text("bass#music")
    expect(box).to_have_value(LONG)


def test_an_old_result_shows_that_it_waits_and_stays_if_the_new_one_fails(page, visit):
    visit("tag?text=She+plays+bass.")
    expect(page.locator(".tagged")).to_have_text("She plays bass.")
    arrived = hold_next(page, "**/api/tag?*")
    page.get_by_label("Text to tag").fill("We caught a bass.")
    request = arrived()
    expect(page.get_by_text("Tagging…")).to_be_visible()
    expect(page.locator(".result")).to_have_attribute("aria-busy", "true")
    request.abort()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator(".tagged")).to_have_text("She plays bass.")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".tagged")).to_have_text("We caught a bass.")
    expect(page.locator(".result")).to_have_attribute("aria-busy", "false")
    expect(page.get_by_text("Tagging…")).to_be_hidden()


def test_on_a_phone_the_reasons_come_when_asked_for_and_can_be_closed(page, visit):
    page.set_viewport_size({"width": 390, "height": 700})
    visit("tag?text=She+plays+bass.")
    reasons = page.locator(".verdict")
    expect(reasons).to_contain_text("bass#")
    expect(reasons).to_be_hidden()
    page.locator(".mention", has_text="bass").click()
    expect(reasons).to_be_in_viewport()
    page.get_by_label("Close the reasons").click()
    expect(reasons).to_be_hidden()
