import json
import re
import shlex
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.services.programs import output_of
from tests.web.archive import MANIFOLD

PAGES = ["", "word/cloud", "tag?text=She+plays+bass.&at=10", "changes", "api"]


def colour(locator, property="color"):
    return locator.first.evaluate(f"element => getComputedStyle(element).{property}")


def test_the_first_page_leads_to_ambiguous_words_and_changes(page, visit):
    visit("")
    expect(page.locator(".event", has_text="new meaning")).to_contain_text("cloud#")
    expect(page.locator("footer")).to_contain_text("Model 1")
    page.locator(".word-card").filter(has=page.get_by_role("heading", name="bass")).click()
    expect(page.locator("h1")).to_have_text("bass")
    expect(page).to_have_title("bass · sensestream")
    page.go_back()
    expect(page.get_by_text("The most ambiguous words")).to_be_visible()


def test_a_plural_leads_to_its_word_and_that_to_its_other_parts_of_speech(page, visit):
    visit("word/Fishes")
    expect(page.locator("h1")).to_have_text("fish")
    page.locator(".also").get_by_role("link", name="the verb").click()
    expect(page.locator(".headword .heading")).to_contain_text("verb")
    page.locator(".also").get_by_role("link", name="the noun").click()
    expect(page.locator(".headword .heading")).to_contain_text("noun")


def test_a_word_is_found_with_the_keyboard_alone(page, visit, api):
    visit("changes")
    expect(page.locator("h1")).to_be_visible()
    page.keyboard.type("/ba")
    offered = [entry["word"] for entry in api.get("words?prefix=ba&top=8").json()]
    expect(page.locator("#completions .word")).to_have_text(offered)
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text(offered[1])
    expect(page.get_by_role("listbox")).to_be_hidden()
    page.keyboard.press("Tab")
    expect(page.locator(".headword :is(a, button)").first).to_be_focused()


def test_a_word_s_page_has_a_card_a_colour_and_a_history_for_each_sense(page, visit, api):
    visit("word/cloud")
    senses = api.get("senses?word=cloud").json()
    cards = page.locator(".sense")
    expect(cards.locator(".label")).to_have_text([sense["label"] for sense in senses])
    colours = []
    for sense, card in zip(senses, cards.all(), strict=True):
        expect(card.locator(".share")).to_have_text(f"{sense['share']:.0%}")
        expect(card.locator(".chip")).to_have_text([near["word"] for near in sense["related"]])
        expect(card.locator(".clues")).to_have_text(", ".join(sense["clues"]))
        expect(card.locator("mark")).to_have_text([re.compile(r"^[Cc]louds?$")] * 3)
        colours.append(colour(card.locator(".id")))
        dots = page.locator(f".network a[data-sense='{sense['sense']}'] circle")
        assert colour(dots, "fill") == colours[-1]
    assert len(set(colours)) == len(senses) > 1

    periods = api.get("history?word=cloud").json()["periods"]
    bars = page.locator(".chart g")
    expect(bars).to_have_count(len(periods))
    heights = [float(rect.get_attribute("height")) for rect in bars.last.locator("rect").all()[:-1]]
    shares = [sense["share"] for sense in periods[-1]["senses"]]
    assert [height / sum(heights) for height in heights] == pytest.approx(shares, abs=0.001)
    bars.first.focus()
    expect(page.locator(".reading")).to_contain_text(periods[0]["name"])

    page.locator(".network circle").last.click()
    last = api.get("word?word=cloud").json()["network"]["nodes"][-1]["word"]
    expect(page).to_have_title(f"{last} · sensestream")


def test_a_sense_far_down_the_page_is_reached_from_its_top_and_by_a_link(page, visit, api):
    page.set_viewport_size({"width": 400, "height": 600})
    word = next(e["word"] for e in api.get("ambiguous").json() if len(e["senses"]) > 2)
    visit(f"word/{word}")
    last = page.locator(".sense").last
    expect(page.locator(".contents")).to_be_visible()
    expect(last).not_to_be_in_viewport()
    page.locator(".contents button").last.click()
    expect(last).to_be_in_viewport()
    visit(f"word/{quote(last.get_attribute('data-sense'))}")
    expect(page.locator(".sense[aria-current=true]")).to_be_in_viewport()


def test_a_word_without_senses_says_why_and_shows_what_there_is(page, visit):
    visit("word/bass?sense=bass%239")
    expect(page.get_by_text("has no bass#9")).to_be_visible()
    visit("word/mortgage")
    expect(page.get_by_text('"mortgage" has no senses')).to_be_visible()
    expect(page.locator(".line mark").first).to_contain_text("mortgage", ignore_case=True)
    visit("word/clou")
    expect(page.get_by_text('has not seen "clou"')).to_be_visible()
    expect(page.locator(".word-card h3")).to_have_text(["cloud"])
    visit("nowhere")
    expect(page.get_by_role("alert")).to_have_text("There is no such page.")


def test_a_typo_and_an_inflected_verb_lead_to_their_words(page, visit):
    visit("word/rivver")
    page.locator(".word-card", has=page.get_by_role("heading", name="river")).click()
    expect(page.locator("h1")).to_have_text("river")
    search = page.get_by_role("combobox", name="Look up a word")
    search.fill("guittar")
    expect(page.get_by_role("option").first).to_contain_text("guitar")
    search.fill("caught")
    expect(page.get_by_role("option").first).to_have_text(re.compile(r"^catch\.v\d+ uses$"))
    page.get_by_role("option").first.click()
    expect(page.locator(".headword .heading")).to_contain_text("verb")
    expect(page.locator(".line mark", has_text="caught").first).to_be_visible()


def test_a_dozen_senses_have_a_dozen_colours(page, archive):
    page.goto(f"{archive.url}/#/word/{MANIFOLD}")
    ids = page.locator(".sense .id")
    expect(ids).to_have_count(12)
    assert len({colour(own) for own in ids.all()}) == 12


def test_on_a_phone_the_figures_are_a_link_away_and_have_a_legend(page, visit):
    page.set_viewport_size({"width": 390, "height": 700})
    visit("word/cloud")
    for name, figure in ("Neighbours", ".network"), ("Over time", ".chart"):
        card = page.locator("section", has=page.locator(figure))
        page.evaluate("scrollTo(0, 0)")
        expect(card).not_to_be_in_viewport()
        page.get_by_role("button", name=name).click()
        expect(card.locator(figure)).to_be_in_viewport()
        expect(card.locator(".legend > span:visible")).to_have_text([re.compile(r"#\d \w")] * 2)


def test_a_page_that_failed_can_be_tried_again(page, visit):
    page.route("**/api/word?*", lambda route: route.abort(), times=1)
    visit("word/bass")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("h1")).to_have_text("bass")


def test_the_reference_lists_every_route_with_a_link_that_works(page, visit, api, server):
    visit("api")
    routes = list(api.get("openapi.json").json()["paths"])
    expect(page.locator(".operation h3 code")).to_have_text(routes)
    links = [link.get_attribute("href") for link in page.get_by_text("Try it").all()]
    statuses = [api.get(f"{server.url}/{link}").status_code for link in links]
    assert statuses == [200] * (len(routes) - 1)


def test_the_reference_s_examples_run(page, visit):
    visit("api")
    expect(page.locator(".recipe")).to_have_count(3)
    commands = "\n".join(page.locator(".recipe pre").all_text_contents()).splitlines()
    one, several, first, second = (
        json.loads(output_of(*shlex.split(command), "--noproxy", "*")) for command in commands
    )
    assert one["senses"] and [answer["id"] for answer in several] == ["a", "b"]
    assert first["more"] and second["uses"] and second["uses"][0] not in first["uses"]


def test_no_page_is_wider_than_a_phone(page, visit):
    page.set_viewport_size({"width": 340, "height": 700})
    ready = [".word-card", ".line", ".scores", ".event", ".operation"]
    for address, selector in zip(PAGES, ready, strict=True):
        visit(address)
        expect(page.locator(selector).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, address


def test_the_theme_follows_the_system_until_it_is_switched(page, visit):
    def is_dark():
        return int(re.search(r"\d+", colour(page.locator("body"), "backgroundColor"))[0]) < 64

    visit("changes")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    assert not is_dark()
