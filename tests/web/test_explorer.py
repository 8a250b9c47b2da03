import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

TEXT = "🎸👨‍👩‍👧 She plays bass in a jazz band.\n🎣 We caught trout from the bank of the river."
PAGES = ["", "word/cloud", f"tag?text={quote(TEXT)}", "changes", "api"]


@pytest.fixture
def visit(page, server):
    return lambda address: page.goto(f"{server.url}/#/{address}")


def colour(locator, property="color"):
    return locator.first.evaluate(f"element => getComputedStyle(element).{property}")


def test_the_first_page_leads_to_ambiguous_words_and_changes(page, visit):
    visit("")
    expect(page.locator(".event-line", has_text="emerged")).to_contain_text("cloud#")
    expect(page.locator("footer")).to_contain_text("Model 1")
    page.locator(".word-card").filter(has=page.get_by_role("heading", name="bass")).click()
    expect(page.locator("h1")).to_have_text("bass")
    expect(page).to_have_title("bass · sensestream")
    page.go_back()
    expect(page.get_by_text("The most ambiguous words")).to_be_visible()


def test_a_plural_leads_to_its_word_and_that_to_its_other_parts_of_speech(page, visit):
    visit("word/Fishes")
    expect(page.locator("h1")).to_have_text("fish")
    page.locator(".also").get_by_role("link", name="fish.v").click()
    expect(page.locator(".headword .heading")).to_contain_text("verb")
    page.locator(".also").get_by_role("link", name="fish.n").click()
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
    expect(page.locator(".sense a.chip").first).to_be_focused()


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


def test_the_concordance_is_filtered_paged_and_shared_by_its_address(page, visit, api):
    def texts(query):
        return [use["text"] for use in api.get(f"uses?{query}").json()["uses"]]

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


def test_a_pasted_text_is_marked_past_its_emoji_and_a_click_shows_the_reasons(page, visit, api):
    visit("tag")
    page.get_by_label("Text to tag").fill(TEXT)
    mentions = api.post("tag?explain=true", json={"text": TEXT}).json()["mentions"]
    expect(page.locator(".mention")).to_have_text([TEXT[slice(*m["span"])] for m in mentions])
    assert page.locator(".tagged").text_content() == TEXT
    page.reload()  # the address holds the text
    page.locator(".mention", has_text="bank").click()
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


def test_the_feed_shows_each_change_with_its_evidence(page, visit, api):
    visit("changes")
    expect(page.locator(".event")).to_have_count(len(api.get("changes").json()))
    page.get_by_role("button", name="emerged").click()
    expect(page).to_have_url(re.compile("kind=emerged"))
    expect(page.locator(".event .badge", has_text="faded")).to_have_count(0)
    (event,) = api.get("changes?word=cloud&kind=emerged").json()
    card = page.locator(".event", has_text=event["sense"])
    shares = [f"{event[side]['share']:.0%}" for side in ("before", "after")]
    expect(card.locator(".prevalence strong")).to_have_text(shares)
    expect(card.locator("blockquote > span")).to_have_text([e["text"] for e in event["examples"]])
    card.get_by_role("link").click()
    expect(page.locator(".sense[aria-current=true] .label")).to_have_text(event["label"])


def test_the_reference_lists_every_route_with_a_link_that_works(page, visit, api, server):
    visit("api")
    routes = list(api.get("openapi.json").json()["paths"])
    expect(page.locator(".operation h3 code")).to_have_text(routes)
    links = [link.get_attribute("href") for link in page.get_by_text("Try it").all()]
    statuses = [api.get(f"{server.url}/{link}").status_code for link in links]
    assert statuses == [200] * (len(routes) - 1)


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
